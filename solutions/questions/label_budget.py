from autograder.authoring import Question

question = Question(
    "label_budget",
    title="Are more labels worth a week?",
    notebook="reading",
    position=6,
    chapters=("solar_cells",),
    statement="""
    [The chapter on solar cells](../solar_cells.md) plots balanced accuracy against the number of
    labels, chosen at random or by uncertainty. A colleague says: "Everyone knows that choosing by
    uncertainty is better. Give me a week to label a thousand more cells that way, and we will
    pass 0.9."

    In four or five sentences, judge both claims by the figure. Read off the scores at the smallest
    and the largest number of labels, and set the gap between the lines at 200 labels beside the
    width of their bands. How would you spend the week, and how would you know that it had helped?
    """,
    rubric={
        "Reads the scores at both ends of the curve, beside chance at 0.5": 1,
        "Compares the gap with the bands: a gain is not shown, nor is it ruled out": 1,
        "Argues from the flattening curve that more such labels are unlikely to give 0.9": 1,
        "Proposes another remedy, chosen on validation data and scored on unseen blocks": 1,
    },
    model_answer="""
    Fifty labels already bring the probe from chance, 0.5, to about 0.71, and 600 bring it only to
    about 0.72. The two lines almost coincide, within bands more than 0.1 wide, so the figure does
    not show that uncertainty is better, although a small gain is not ruled out. The curve has
    flattened well below 0.9, which suggests that the limit does not lie in the number of cells.
    The mistakes come by the module, so I would spend the week labelling a few cells from each of
    many new modules. I would check the gain on validation blocks, then compare the result with the
    present probe, once, on modules that neither has seen.
    """,
)
