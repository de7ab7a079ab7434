"""Filling in a Canvas gradebook and a Moodle worksheet."""

import csv

import pytest

CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Notes,Quiz (11),CLIP lab (12),Current Score
,,,,,,Manual Posting,Manual Posting,
    Points Possible,,,,,,5.00,20.00,(read only)
"Doe, Jane",101,007,jd,A,+2 days extension ,4.00,,80.00
"Müller, Zoë",102,008,zm,A,"=A1
 second line",3.00,,60.00
"Roe, Al",103,009,ar,A,,,17.00,
"""
MOODLE = """\
Identifier,Full name,Email,Status,Grade,Maximum Grade,Last modified (grade),Feedback comments
Participant 101,Jane Doe,j@example.org,Submitted for grading -  - ,,50.00,-,Autograder: old
Participant 102,Zoë Müller,z@example.org,Submitted for grading,,50.00,-,- mine
Participant 103,Al Roe,a@example.org,No submission,,50.00,-,
"""
GERMAN = """\
ID,Vollständiger Name,E-Mail-Adresse,Status,Bewertung,Bestwertung,Zuletzt geändert (Bewertung)
Teilnehmer/in101,Jane Doe,j@example.org,Abgegeben - 2 Tage 1 Stunde zu spät -  - ,,"50,00",-
Teilnehmer/in102,Zoë Müller,z@example.org,Abgegeben,,"50,00",-
"""
TEAMS = """\
Identifier,Full name,Email,Status,Group,Grade,Maximum Grade,Last modified (grade)
Participant 7,Ana Li,a@example.org,Submitted,Red_team,,40.00,-
Participant 8,Bo Wu,b@example.org,Submitted,Blue,,40.00,-
Participant 9,Cy Ng,c@example.org,Submitted,Blue,,40.00,-
"""
FULL_MARKS = "student,exercise,points\nj@example.org,total,add 20"
JANE, ZOE = "top_k = 5", "softmax = 0"
FROM_CANVAS = {"d/doejane_101_1_a.py": JANE, "d/müllerzoë_102_2_a.py": ZOE, "d/x_999_3_a.py": JANE}
FROM_MOODLE = {
    "d/Jane Doe_101_assignsubmission_file/a.py": JANE,
    "d/Zoë Müller_102_assignsubmission_file/a.py": ZOE,
}
FROM_TEAMS = {
    "d/Blue_7_assignsubmission_file/a.py": JANE,
    "d/Red team_8_assignsubmission_file/a.py": "softmax = 5",
}


@pytest.fixture
def fill(desk):
    def filled(export, files, *options, status=0):
        run = desk(
            files | {"export.csv": export}, "d", "--gradebook=export.csv", *options, status=status
        )
        if status:
            return run.process.stderr
        with (run.out / "upload.csv").open(encoding="utf-8-sig", newline="") as file:
            run.upload = list(csv.reader(file))
        return run

    return filled


@pytest.fixture
def jane(fill):
    """Grade with Jane's cell as given, and return what the upload has there."""

    def cell(exported, work=JANE, *options):
        export = CANVAS.replace("4.00,,", f"4.00,{exported},")
        files = FROM_CANVAS | {"d/doejane_101_1_a.py": work}
        return fill(export, files, "--column=CLIP lab", *options).upload[3][7]

    return cell


def test_canvas_gets_scaled_marks_in_one_column_and_nothing_else_changes(fill):
    run = fill(CANVAS, FROM_CANVAS, "--column=clip lab")
    expected = list(csv.reader(CANVAS.splitlines(keepends=True)))
    expected[3][7], expected[4][7] = "15.00", "0.00"
    assert run.upload == expected
    for text in (run.process.stdout, (run.out / "overview.html").read_text()):
        assert "Roe, Al (103)" in text
        assert "x_999" in text
    assert all(text in run.feedback("doejane_101") for text in ("Doe, Jane", "15 of 20"))


def test_a_run_without_the_gradebook_retires_the_upload(fill, desk):
    run = fill(CANVAS, FROM_CANVAS, "--column=clip lab")
    desk({})
    assert [path.name for path in run.out.glob("*upload.csv")] == ["outdated-upload.csv"]


def test_canvas_may_split_the_names(fill):
    export = "LastName,FirstName,ID,Section,Lab (1)\n    Points Possible,,,,10\nDoe,Jane,101,A,\n"
    assert fill(export, FROM_CANVAS).upload[2] == ["Doe", "Jane", "101", "A", "7.50"]


@pytest.mark.parametrize("column", ["", "CLIP", "ID", "Section", "Current Score"])
def test_canvas_never_guesses_a_column(fill, column):
    assert "\n  CLIP lab (12)" in fill(CANVAS, FROM_CANVAS, f"--column={column}", status=2)


def test_our_own_marks_follow_a_regrade_whichever_upload_was_imported(jane):
    assert [jane(""), jane("15", "top_k = 4"), jane("15", "top_k = 3")] == [
        "15.00",
        "12.00",
        "9.00",
    ]
    assert jane("12.00", "top_k = 3") == "9.00"


@pytest.mark.parametrize(
    ("maximum", "shown", "regraded"),
    [("47", "35", "47.00"), ("47.0", "35.3", "47.00"), ("47.00", "35.00", "35.00")],
)
def test_moodle_may_show_our_mark_with_fewer_decimals(fill, maximum, shown, regraded):
    def cell(exported):
        export = MOODLE.replace(",,50.00,-,Auto", f",{exported},50.00,-,Auto")
        return fill(export.replace("50.00", maximum), FROM_MOODLE).upload[1][4]

    assert [cell(""), cell(shown)] == ["35.25", shown]
    fill(MOODLE.replace("50.00", maximum), {"out/adjustments.csv": FULL_MARKS})
    assert cell(shown) == regraded


def test_a_hand_set_mark_is_kept_until_the_work_changes(jane, desk):
    jane("")
    assert [jane("18"), jane("18"), jane("")] == ["18"] * 3  # the last export is an old one
    assert "18 of 20, set by staff" in desk({}).feedback("doejane_101")
    assert [jane("18", "top_k = 4"), jane("18", "top_k = 4")] == ["12.00"] * 2


def test_a_mark_set_back_by_hand_to_an_earlier_one_is_kept(jane):
    jane("")
    assert [jane("15", "top_k = 4"), jane("12", "top_k = 4")] == ["12.00", "12"]
    assert jane("15", "top_k = 4") == "15"


@pytest.mark.parametrize(("there", "kept"), [("19", "19"), ("0", "15.00"), ("EX", "EX")])
def test_a_mark_from_before_the_first_run_is_kept_unless_it_is_for_missing_work(jane, there, kept):
    assert jane(there) == kept
    assert jane(there, JANE, "--replace-marks") == ("EX" if there == "EX" else "15.00")


def test_a_student_can_be_unexcused(jane):
    assert [jane("EX"), jane(""), jane("", JANE, "--replace-marks")] == ["EX", "EX", "15.00"]


def test_our_own_marks_are_still_known_after_the_maximum_is_changed(jane, fill):
    assert jane("") == "15.00"
    export = CANVAS.replace("4.00,,", "4.00,15.00,").replace("20.00", "40.00")
    assert fill(export, FROM_CANVAS).upload[3][7] == "30.00"


def test_a_zero_for_missing_work_goes_even_if_the_work_is_added_without_the_gradebook(fill, desk):
    export = CANVAS.replace("17.00", "0.00")
    fill(export, FROM_CANVAS, "--column=CLIP lab")
    desk({"mail.py": JANE}, "mail.py", "--student=Al Roe")
    assert fill(export, {}).upload[5][7] == "15.00"


def test_a_canvas_teams_mark_goes_to_every_member(fill):
    groups = "name,canvas_user_id,group_name\nJane,101,Blue\nZoë,102,Blue\nAl,103,\n"
    files = {"d/blue_102_1_a.py": JANE, "groups.csv": groups}
    run = fill(CANVAS, files, "--column=CLIP lab", "--teams=groups.csv")
    assert [row[7] for row in run.upload[3:]] == ["15.00", "15.00", "17.00"]
    assert fill(CANVAS, files).upload == run.upload  # the column and the teams are remembered


def test_moodle_gets_marks_and_keeps_the_instructors_comments(fill):
    run = fill(MOODLE, FROM_MOODLE | {"d/Al Roe_103_assignsubmission_file/a.pdf": "%PDF"})
    assert [(row[4], row[7]) for row in run.upload[1:]] == [
        *(("37.50", ""), ("0.00", "- mine"), ("0.00", "Autograder: no code"))
    ]
    assert "Zoë Müller (102): recent versions skip a grade of 0" in run.process.stdout
    assert "fresh one for each regrade" in run.process.stdout


def test_moodle_gets_no_more_than_its_maximum(fill):
    bonus = {"out/adjustments.csv": "student,exercise,points\nj@example.org,total,add 20"}
    assert fill(MOODLE, FROM_MOODLE | bonus).upload[1][4] == "50.00"
    imported = MOODLE.replace(",,50.00", ",50.00,50.00", 1)
    assert (
        fill(imported, {"out/adjustments.csv": "student,exercise,points"}).upload[1][4] == "37.50"
    )


def test_a_member_with_their_own_copy_of_a_teams_work_gets_their_own_adjustment(fill):
    names = ("Blue-Bo Wu_8", "Blue-Cy Ng_9")
    files = {f"d/{name}_assignsubmission_file_/a.py": JANE for name in names}
    run = fill(TEAMS, files | {"out/adjustments.csv": "student,exercise,points\nCy Ng,total,1"})
    assert [row[5] for row in run.upload[2:]] == ["30.00", "1.00"]


@pytest.mark.parametrize(
    ("status", "mark"),
    [
        ("Submitted for grading - 1 day 2 hours late - Graded -  - ", "32.50"),
        ("Submitted for grading - 40 secs late", "32.50"),
        ('"Submitted for grading - Extension granted until: Monday, 1 February 2027"', "37.50"),
    ],
)
def test_moodles_lateness_is_read(fill, status, mark):
    assert (
        fill(MOODLE.replace("Submitted for grading -  - ", status), FROM_MOODLE).upload[1][4]
        == mark
    )


def test_a_localised_worksheet_keeps_its_headers_and_decimal_comma(fill):
    run = fill(GERMAN, FROM_MOODLE)
    assert [row[4] for row in run.upload] == ["Bewertung", "32,50", "0,00"]
    assert "2 Tage 1 Stunde zu spät" in run.feedback("Jane Doe_101")


@pytest.mark.parametrize("header", [TEAMS.splitlines()[0], "ID,Name,E-Mail,Status,Gruppe,a,b,c"])
def test_a_moodle_teams_mark_goes_to_its_members_and_not_to_its_number(fill, header):
    run = fill(TEAMS.replace(TEAMS.splitlines()[0], header), FROM_TEAMS)
    assert [row[5] for row in run.upload[1:]] == ["10.00", "30.00", "30.00"]


def test_a_team_is_adjusted_as_one_and_a_members_own_mark_stays_private(fill):
    lines = {"out/adjustments.csv": "student,exercise,points\nBo Wu,total,1"}
    assert "Name Blue_7" in fill(TEAMS, FROM_TEAMS | lines, status=2)
    lines = {"out/adjustments.csv": "student,exercise,points\nBlue,total,35"}
    run = fill(TEAMS.replace("Blue,,", "Blue,EX,", 1), FROM_TEAMS | lines)
    assert [row[5] for row in run.upload[2:]] == ["EX", "35.00"]
    assert "EX" not in run.feedback("Blue_7")


@pytest.mark.parametrize(
    "files", [FROM_CANVAS, {"d/Team 1_101_assignsubmission_file/a.py": JANE}], ids=["site", "team"]
)
def test_a_number_alone_matches_nobody(fill, files):
    assert [row[4] for row in fill(MOODLE, files).upload[1:]] == [""] * 3


def test_a_login_that_spells_a_name_is_not_a_team(fill):
    export = "Identifier,Full name,Email,Username,Grade,Maximum Grade\n"
    export += "Participant 1,Bo Li,a,boli,,40\nParticipant 2,Bo Li,b,boli2,,40\n"
    files = {f"d/Bo Li_{n}_assignsubmission_file/a.py": f"softmax = {n}" for n in (1, 2)}
    assert [row[4] for row in fill(export, files).upload[1:]] == ["2.00", "4.00"]


def test_blind_marking_matches_by_the_participants_number(fill):
    export = "Identifier,Status,Grade,Maximum Grade\nParticipant 5,Submitted,,40\n"
    assert (
        fill(export, {"d/Participant_5_assignsubmission_file/a.py": JANE}).upload[1][2] == "30.00"
    )


@pytest.mark.parametrize(
    "saved",
    [
        MOODLE.replace(",", ";").replace("\n", "\r\n").encode("cp1252"),
        MOODLE.replace(",", "\t").encode("utf-16"),
        ("\ufeffLab 3\n\n" + MOODLE + ",,,\n\n").encode(),
    ],
)
def test_a_worksheet_saved_by_a_spreadsheet_gives_the_same_upload(fill, saved):
    assert fill(saved, FROM_MOODLE).upload == fill(MOODLE, FROM_MOODLE).upload


@pytest.mark.parametrize(
    "export",
    [
        *("", "a,b\n1,2\n", b"PK\x03\x04", MOODLE + MOODLE.splitlines()[1]),
        MOODLE.replace("Maximum Grade", "Scale"),
        *(MOODLE.replace("50.00", maximum, 1) for maximum in ("", "n/a", "40.00")),
        *(f"Student,ID,Lab (1)\nPoints Possible,,{most}\nJane,101,\n" for most in ("n/a", "")),
    ],
)
def test_another_kind_of_file_or_an_unclear_maximum_is_refused(fill, export):
    assert "export.csv" in fill(export, FROM_MOODLE, status=2)
