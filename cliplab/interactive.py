"""Figures to play with. Each is an Altair chart that holds its own data and does its own
arithmetic, so it works in a static page as well as in Jupyter or Colab, and fits a phone."""

import base64
import io
import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any

import altair as alt
import numpy as np
from numpy.typing import ArrayLike

import cliplab
from cliplab.plots.pictures import Picture, thumbnail
from cliplab.plots.style import COLORS, INK, ORANGE

MAX_PAIRS = 8  # the numbers of a larger matrix do not fit a phone
MAX_MAP_IMAGES = 2000  # each adds a few kilobytes to the page
MAX_PROMPT_CHOICES = 1000
MATRIX_PIXELS = 216
PREVIEW_PIXELS = 100
SHAPES = ("circle", "square", "triangle-up", "diamond", "triangle-down", "cross", "triangle-left")


def temperature_slider(
    similarity: ArrayLike,
    image_names: Sequence[str],
    text_names: Sequence[str],
    temperature: float = 0.5,
) -> alt.VConcatChart:
    """The softmax of an (N, N) similarity matrix and its contrastive loss, as a slider moves."""
    similarity = np.asarray(similarity, dtype=float)
    count = len(image_names)
    if similarity.shape != (count, count) or len(text_names) != count or count > MAX_PAIRS:
        raise ValueError(
            f"Give an (N, N) matrix with N names for each side and N at most {MAX_PAIRS}, "
            f"not {similarity.shape} with {count} and {len(text_names)} names."
        )
    if len(set(image_names)) < count or len(set(text_names)) < count:
        raise ValueError("The names along each side must differ from one another.")
    cells = [
        {"image": image_names[i], "text": text_names[j], "i": i, "j": j, "s": float(value)}
        for (i, j), value in np.ndenumerate(similarity)
    ]
    slider = alt.binding_range(min=0.01, max=2, step=0.01, name="temperature ")
    radio = alt.binding_radio(options=["i", "j"], labels=["rows", "columns"], name="softmax over ")
    chart = _chart(cells).transform_calculate(logit="datum.s / tau")
    for index in "ij":  # -log softmax along each row (i), then along each column (j)
        chart = (
            chart.transform_joinaggregate(peak="max(logit)", groupby=[index])
            .transform_calculate(weight="exp(datum.logit - datum.peak)")
            .transform_joinaggregate(total="sum(weight)", groupby=[index])
            .transform_calculate(**{f"loss_{index}": "log(datum.total) + datum.peak - datum.logit"})
        )

    grid = chart.transform_calculate(
        share="exp(-(direction == 'i' ? datum.loss_i : datum.loss_j))",
        label="format(datum.share, '.0%')",
        note="'s = ' + format(datum.s, '.2f')",
    ).encode(alt.X("text:N", sort=None), alt.Y("image:N", sort=None))
    diagonal = grid.transform_filter("datum.i == datum.j").mark_rect(
        fill=None, stroke=ORANGE, strokeWidth=3
    )
    losses = (
        chart.transform_filter("datum.i == datum.j")
        .transform_aggregate(rows="mean(loss_i)", columns="mean(loss_j)")
        .transform_calculate(
            headline="'loss = ' + format((datum.rows + datum.columns) / 2, '.3f')",
            detail="'rows ' + format(datum.rows, '.3f') + ', columns '"
            f" + format(datum.columns, '.3f') + ', guessing {math.log(count):.3f}'",
        )
    )
    return _card(
        losses,
        _matrix(grid, notes=count <= 4) + diagonal,
        "Match probabilities and the contrastive loss, with a slider for the temperature",
    ).add_params(
        alt.param(name="tau", value=temperature, bind=slider),
        alt.param(name="direction", value="i", bind=radio),
    )


def embedding_map(
    points: ArrayLike,
    images: Sequence[Picture],
    labels: ArrayLike,
    names: Sequence[str],
    axis_names: tuple[str, str] = ("dimension 1", "dimension 2"),
) -> alt.LayerChart:
    """A scatter plot of (N, 2) points that shows the image under the pointer or at a slider."""
    points, labels = np.asarray(points, dtype=float), np.asarray(labels, dtype=str)
    count = len(images)
    if not 0 < count <= MAX_MAP_IMAGES:
        raise ValueError(f"A map shows 1 to {MAX_MAP_IMAGES} images, but got {count}.")
    if points.shape != (count, 2) or len(labels) != count or len(names) != count:
        raise ValueError(f"Each of the {count} images needs one (x, y) point, label and name.")
    from_the_left = points[:, 0].argsort().argsort().tolist()  # so that the slider sweeps the map
    rows = [
        {"number": number, "x": x, "y": y, "label": label, "name": name, "url": _data_url(image)}
        for number, (x, y), image, label, name in zip(
            from_the_left, points.round(4).tolist(), images, labels.tolist(), names, strict=True
        )
    ]
    picked = alt.selection_point(
        name="picked",
        fields=["number"],
        value=[{"number": from_the_left[0]}],
        on="pointerover, pointerdown",
        nearest=True,
        clear=False,
        toggle=False,
        empty=False,
        bind=alt.binding_range(min=0, max=count - 1, step=1, name="image number from the left "),
    )
    base = alt.Chart()
    placed = base.encode(
        alt.X("x:Q", title=axis_names[0])
        .scale(zero=False, padding=10)
        .axis(grid=False, tickCount=5),
        alt.Y("y:Q", title=axis_names[1])
        .scale(zero=False, padding=10)
        .axis(grid=False, tickCount=5),
    )
    legend = alt.Legend(orient="bottom", title=None, columns=2, labelFontSize=12)
    dots = placed.mark_point(filled=True, size=50, opacity=0.85, aria=False).encode(
        alt.Color("label:N", legend=legend).scale(range=COLORS),
        alt.Shape("label:N", legend=legend).scale(range=SHAPES),
    )
    ring = placed.transform_filter(picked).mark_point(size=260, color=INK, aria=False)
    chosen = base.transform_filter(picked)
    above = -PREVIEW_PIXELS / 2 - 8
    preview = chosen.mark_image(
        width=PREVIEW_PIXELS, height=PREVIEW_PIXELS, x=PREVIEW_PIXELS / 2, y=above, aria=False
    ).encode(url="url:N")
    left = PREVIEW_PIXELS + 8
    words: dict[str, Any] = {"x": left, "align": "left", "limit": alt.ExprRef(f"width - {left}")}
    label = chosen.mark_text(y=above - 9, fontSize=14, fontWeight="bold", **words)
    name = chosen.mark_text(y=above + 9, **words)
    captions = [label.encode(text="label:N"), name.encode(text="name:N")]
    return alt.LayerChart(
        data=alt.InlineData(values=rows),
        layer=[dots.add_params(picked), ring, preview, *captions],
        width="container",
        height=300,
        description="A map of image embeddings that shows the image at the chosen point",
    )


def prompt_picker(
    image_embeds: ArrayLike, labels: ArrayLike, candidates: Mapping[str, Sequence[str]]
) -> alt.VConcatChart:
    """A menu of candidate prompts for each class, and the confusion matrix that they give."""
    labels, classes = np.asarray(labels), list(candidates)
    if set(classes) != set(labels.tolist()):
        raise ValueError(f"Give prompts for exactly these classes: {np.unique(labels).tolist()}.")
    if any(isinstance(prompts, str) for prompts in candidates.values()):
        raise ValueError("Give a list of prompts for each class, even if it holds only one.")
    choices = math.prod(len(prompts) for prompts in candidates.values())
    if not 0 < choices <= MAX_PROMPT_CHOICES:
        raise ValueError(f"The menus may offer 1 to {MAX_PROMPT_CHOICES} choices, not {choices}.")
    scores = [
        cliplab.embed_texts(candidates[name]) @ np.transpose(image_embeds) for name in classes
    ]
    rows = []
    for choice in itertools.product(*(range(len(menu)) for menu in scores)):
        winners = np.argmax([menu[pick] for menu, pick in zip(scores, choice, strict=True)], axis=0)
        for true, (column, predicted) in itertools.product(classes, enumerate(classes)):
            tally = int(np.sum((labels == true) & (winners == column)))
            rows.append({"choice": list(choice), "true": true, "predicted": predicted, "n": tally})
    menus = [
        alt.param(
            name=f"menu_{index}",
            value=0,
            bind=alt.binding_select(
                options=list(range(len(prompts))), labels=list(prompts), name=f"{name}: "
            ),
        )
        for index, (name, prompts) in enumerate(candidates.items())
    ]
    chart = (
        _chart(rows)
        .transform_filter(" && ".join(f"datum.choice[{i}] == menu_{i}" for i in range(len(menus))))
        .transform_joinaggregate(size="sum(n)", groupby=["true"])
        .transform_calculate(share="datum.n / datum.size", label="datum.n")
    )
    grid = chart.transform_calculate(note="format(datum.share, '.0%') + ' of row'").encode(
        alt.X("predicted:N", sort=classes, title="predicted class"),
        alt.Y("true:N", sort=classes, title="true class"),
    )
    majority = np.unique(labels, return_counts=True)[1].max() / len(labels)
    score = (
        chart.transform_filter("datum['true'] == datum.predicted")
        .transform_aggregate(right="sum(n)", balanced="mean(share)")
        .transform_calculate(
            headline=f"'accuracy = ' + format(datum.right / {len(labels)}, '.3f')",
            detail=f"'majority baseline {majority:.3f}, balanced ' + format(datum.balanced, '.3f')",
        )
    )
    description = "The confusion matrix and accuracy of the prompts chosen from the menus"
    return _card(score, _matrix(grid, notes=len(classes) <= 3), description).add_params(*menus)


def _chart(rows: list[dict[str, Any]]) -> alt.Chart:
    return alt.Chart(alt.InlineData(values=rows))


def _matrix(grid: alt.Chart, notes: bool) -> alt.LayerChart:
    """Cells shaded by `share` (0 to 1), with `label` and, where there is room, `note` in them."""
    shade = alt.Color("share:Q", legend=None).scale(domain=[0, 1], range=["#F7FBFF", "#08519C"])
    ink = alt.condition("datum.share > 0.6", alt.value("white"), alt.value(INK))
    layers = [grid.mark_rect(aria=False).encode(shade)]
    size, lift = (16, -6) if notes else (10, 0)
    layers.append(grid.mark_text(fontSize=size, dy=lift).encode(text="label:N", color=ink))
    if notes:
        layers.append(grid.mark_text(fontSize=11, dy=12).encode(text="note:N", color=ink))
    return alt.LayerChart(layer=layers, width=MATRIX_PIXELS, height=MATRIX_PIXELS)


def _card(summary: alt.Chart, matrix: alt.LayerChart, description: str) -> alt.VConcatChart:
    """The `headline` and `detail` of a one-row summary above a matrix."""
    headline = summary.mark_text(fontSize=20, fontWeight="bold", y=10).encode(text="headline:N")
    detail = summary.mark_text(fontSize=11, y=30).encode(text="detail:N")
    header = (headline + detail).properties(width=MATRIX_PIXELS, height=36)
    return (
        alt.vconcat(header, matrix, spacing=6, description=description)
        .configure_view(stroke=None)
        .configure_axis(
            labelAngle=0, labelFontSize=12, labelLimit=70, labelPadding=5, domain=False, ticks=False
        )
    )


def _data_url(image: Picture) -> str:
    buffer = io.BytesIO()
    thumbnail(image, PREVIEW_PIXELS).save(buffer, "JPEG", quality=85)
    return "data:image/jpeg;base64," + base64.b64encode(buffer.getvalue()).decode()
