"""A CSV file is read correctly as tools and people save it, or raises with its name and line."""

import csv
from pathlib import Path

import pytest
from assertions import assert_raises, make_cases
from sample_files import CAT_BOX, CSV, IMAGE_SIZE

from boxlap import Box, Quad, read_csv, to_quads
from boxlap.readers import csv_header

CSV_RECORDS = [
    {"image_id": "007", "category_id": "café", "bbox": CAT_BOX},
    {"image_id": "007", "category_id": "1", "bbox": Box(0, 0, 1, 1)},
]
DECIMAL_COMMA_CSV = CSV.replace(",", ";").replace(".", ",")
SCORED_CSV = (
    "image,label,conf,xmin,ymin,xmax,ymax\na,cat,0.9,10,20,50,100\nb,dog,0.8,10,20,50,100\n"
)
NORMALIZED_CSV = "image_id,x,y,w,h\na,.5,.5,1,1\nb,.5,.5,1,1"
PER_IMAGE_HEADER = ["class", "xmin", "ymin", "xmax", "ymax"]
UNIT_BOX = Box(0, 0, 1, 1)


@pytest.fixture
def read_text(write_file):
    def read_text(text, format="voc", **options):
        return read_csv(write_file("a.csv", text), format=format, **options)

    return read_text


@pytest.mark.parametrize(
    "text",
    make_cases(
        minimal=(CSV,),
        bom_and_crlf=("\ufeff" + CSV.replace("\n", "\r\n"),),
        cr=(CSV.replace("\n", "\r"),),
        semicolons=(CSV.replace(",", ";"),),
        float_class=(CSV.replace("007,1,", "007,1.0,"),),
        numbers_in_background_id=(CSV.replace(",xmin", ', "xmin"') + "Screenshot 2020 01 02 03,",),
        excel_separator_line=("sep=;\n" + DECIMAL_COMMA_CSV,),
        tabs=(DECIMAL_COMMA_CSV.replace(";", "\t"),),
        padded_cells=(CSV.replace(",", " , ").replace("café ", '"café"'),),
        name_variants=(CSV.replace("image_id", "Image ID").replace("xmin", "bbox_X-Min"),),
        title_and_empty_rows=(
            'Boxes; "March, 3\n\n,,\n' + CSV.replace("\n007", "\n\n,,,,,,,\n \n007"),
        ),
        title_with_numbers=("Run 3 of 12, exported 2026-01-05 10:22:01,,,,\n" + CSV,),
        trailing_separators=(CSV.replace("\n", ",,\n") + "background,,,,,\nempty,cat\n",),
        null_markers=(CSV + "background,NA,NA,NaN,nan,NA",),
        aliases=(CSV.replace("image_id,category_id", "filename,Class"),),
        zero_rotation=(CSV.replace("ymax\n", "ymax,rotation\n").replace("160", "160,0.0"),),
        empty_score_column=(CSV.replace("ymax\n", "ymax,confidence\n"),),
        bbox_column=(
            'Box\nimage,label,bbox\n007,café,"[16, 32, 48.5, 160]"\n007,1,0 0 1 1\n'
            "b,,\nc,,[]\nd,,NA",
        ),
        bbox_beside_other_format=(
            "image,label,bbox,x,y,w,h,angle\n"
            "007,café,16 32 48.5 160,9,9,9,9,180\n007,1,0 0 1 1,,,,,",
        ),
        reordered_with_multiline_cell=(
            ",ymax,xmax,ymin,xmin,note,category_id,image_id\n"
            '0,160,48.5,32,16,"a,\nb",café,007\n1,1,1,0,0,,1,007',
        ),
    ),
)
def test_read_csv_accepts_variant(read_text, text):
    assert read_text(text) == CSV_RECORDS


@pytest.mark.parametrize(
    ("names", "rows", "options", "expected"),
    make_cases(
        selected=(
            "File,Species,P,difficult,iscrowd",
            ["a,cat,0.5,TRUE,"],
            {"image_id": "file", "category_id": "species", "score": "p"},
            [{"category_id": "cat", "score": 0.5, "difficult": True, "iscrowd": False}],
        ),
        open_images=(
            "ImageID,LabelName,Confidence,IsGroupOf",
            ["a,cat,1,1.0", "a,cat,0.5,-1"],
            {},
            [
                {"category_id": "cat", "score": 1, "iscrowd": True},
                {"category_id": "cat", "score": 0.5, "iscrowd": False},
            ],
        ),
        name_before_number=("image,class_id,class_name", ["a,3,cat"], {}, [{"category_id": "cat"}]),
        skipped=(
            "image,label,conf",
            ["a,cat,1", "a,,high"],
            {"category_id": False, "score": False},
            [{}, {}],
        ),
        selected_among_duplicates=(
            "image,label,Label",
            ["a,cat,dog"],
            {"category_id": "Label"},
            [{"category_id": "dog"}],
        ),
        null_marker_as_class=("image,label", ["a,NA"], {}, [{"category_id": "NA"}]),
    ),
)
def test_read_csv_selects_columns(read_text, names, rows, options, expected):
    text = "\n".join([f"x,y,w,h,{names}", *(f"0,0,1,1,{row}" for row in rows)])
    assert read_text(text, "coco", **options) == [
        {"image_id": "a", "bbox": UNIT_BOX, **fields} for fields in expected
    ]


def test_read_csv_accepts_row_without_box_and_zero_score(read_text):
    records = read_text("image_id,score,x,y,w,h\na,0.5,2,2,2,2\nb,0,,,,", "cxcywh")
    assert records == [{"image_id": "a", "bbox": Box(1, 1, 3, 3), "score": 0.5}]


def test_read_csv_accepts_header_without_rows(read_text):
    assert read_text("image,label,x,y,w,h\n", "coco") == []


@pytest.mark.parametrize("mark", ".,")
@pytest.mark.parametrize(
    "rows",
    make_cases(
        integers_first=("a;0;0;9;9\na;0;0;1.250;9\nb",),
        integers_last=("a;1.250;1.250;1.250;1.250\na;0;0;9;9",),
    ),
)
def test_read_csv_raises_on_ambiguous_thousands_separator(read_text, mark, rows):
    with assert_raises(ValueError, "thousands", prefix=f"a.csv: '1{mark}250'"):
        read_text(f"image_id;x;y;w;h\n{rows}".replace(".", mark), "coco")


@pytest.mark.parametrize("mark", ".,")
@pytest.mark.parametrize(
    ("rows", "expected"),
    make_cases(
        leading_zero=("a;0;0;1.250;9\na;0;0;0.250;9", [1.25, 0.25]),
        one_decimal=("a;0;0;1.250;9.5", [1.25]),
        no_integers=("a;1.000;1.000;1.250;9.000\nb", [1.25]),
    ),
)
def test_read_csv_infers_decimal_mark_from_other_coordinates(read_text, mark, rows, expected):
    records = read_text(f"image_id;x;y;w;h\n{rows}".replace(".", mark), "coco")
    assert [record["bbox"].width for record in records] == expected


@pytest.mark.parametrize(
    ("row", "expected"), [("a;0;0;9;9;1.000", (9, 1)), ("a;0;0;1,250;9;0,5", (1.25, 0.5))], ids=str
)
def test_read_csv_score_has_no_thousands_and_reveals_decimal_mark(read_text, row, expected):
    [record] = read_text(f"image_id;x;y;w;h;score\n{row}", "coco")
    assert (record["bbox"].width, record["score"]) == expected


def test_read_csv_assumes_decimal_point_between_commas(read_text):
    records = read_text("image_id,x,y,w,h\n1.0,0,0,1.250,9", "coco")
    assert records == [{"image_id": "1.0", "bbox": Box(0, 0, 1.25, 9)}]


@pytest.mark.parametrize(
    ("image_size", "expected"),
    make_cases(
        constant=((8, 6), [(8, 6)] * 2), mapping=({"a": (1, 2), "b": (3, 4)}, [(1, 2), (3, 4)])
    ),
)
def test_read_csv_scales_normalized_format(read_text, image_size, expected):
    records = read_text(NORMALIZED_CSV, "YOLO", image_size=image_size)
    assert [record["bbox"] for record in records] == [Box(0, 0, *size) for size in expected]


@pytest.mark.parametrize(
    ("text", "format", "image_size"),
    make_cases(
        unit_size=(NORMALIZED_CSV, "cxcywh", (1, 1)),
        pixels=(CSV, "VOC", IMAGE_SIZE),
        one_small_box=(CSV + "a,b,0,0,.5,1", "voc", IMAGE_SIZE),
    ),
)
def test_read_csv_ignores_image_size_in_pixel_format(read_text, text, format, image_size):
    assert read_text(text, format, image_size=image_size) == read_text(text, format)


@pytest.mark.parametrize(
    ("options", "prefix"),
    make_cases(
        pixel_format=(
            {"format": "cxcywh", "image_size": (8, 6)},
            "the coordinates in a.csv appear normalized",
        ),
        no_image_size=({"format": "yolo"}, 'format = "yolo" is normalized'),
        missing_size=(
            {"format": "yolo", "image_size": {"a": IMAGE_SIZE}},
            "a.csv, line 3: image_size has no entry for the image 'b'",
        ),
        bbox_length=({"bbox": ["w", "n"]}, "bbox = ['w', 'n']"),
    ),
)
def test_read_csv_raises_on_invalid_argument(read_text, options, prefix):
    with assert_raises(ValueError, prefix=prefix):
        read_text(NORMALIZED_CSV, **options)


@pytest.mark.parametrize("separator", ",;\t")
def test_read_csv_uses_header_argument(read_text, separator):
    names, rows = CSV.split("\n", 1)
    assert read_text(rows.replace(",", separator), header=names.split(",")) == CSV_RECORDS


@pytest.mark.parametrize("bbox", [list("wnes"), ["outline"], ["0", "1", "2", "3"]], ids=str)
def test_read_csv_uses_bbox_argument(read_text, bbox):
    text = "Survey\nimage_id,n,w,e,s,outline,0,1,2,3\na,2,1,3,4,(1; 2; 3; 4),1,2,3,4"
    assert read_text(text, bbox=bbox)[0]["bbox"] == Box(1, 2, 3, 4)


@pytest.mark.parametrize(
    "cell", ["1 2 5 9", "1 2 4 7", "1 2 5 10", "", "NaN NaN NaN NaN", "yes", "7"]
)
def test_read_csv_reads_coordinates_beside_consistent_bbox_column(read_text, cell):
    assert read_text(f"image_id,xmin,ymin,xmax,ymax,bbox\na,1,2,5,9,{cell}\nb,,,,,")[0][
        "bbox"
    ] == Box(1, 2, 5, 9)


@pytest.mark.parametrize("coordinates", ["1,2,5,9", ",,,"])
def test_read_csv_requires_bbox_argument_if_columns_disagree(read_text, coordinates):
    text = f"image_id,xmin,ymin,xmax,ymax,bbox\na,{coordinates},0 0 3 3"
    with assert_raises(ValueError, "disagree", "'0 0 3 3'", "bbox=", prefix="a.csv, line 2"):
        read_text(text)
    assert read_text(text, bbox="bbox")[0]["bbox"] == Box(0, 0, 3, 3)


@pytest.mark.parametrize(
    ("cells", "expected"),
    make_cases(
        spanning_quotes=(['"Well', "then", 'now"'], None),
        lone_quotes=(['"', "a", '"'], None),
        inner_quotes=(['5"', '"a"b', "c"], None),
        multiline=(['"two\nlines"', "a"], ["two\nlines", "a"]),
        escaped=(['"5"" nail"', '"a'], ['5" nail', '"a']),
    ),
)
def test_read_csv_keeps_every_row_with_quotes_between_tabs(read_text, cells, expected):
    rows = "".join(f"p\t{i}\t0\t1\t1\t{cell}\n" for i, cell in enumerate(cells))
    records = read_text(
        f"image_id\tleft\ttop\twidth\theight\ttext\n{rows}\n", "coco", category_id="text"
    )
    assert [(r["bbox"].xmin, r["category_id"]) for r in records] == list(
        enumerate(expected or cells)
    )


def test_read_csv_returns_quad_for_rotated_format(read_text):
    [quad] = to_quads([(5, 6, 4, 2, 30)], format="cxcywh_deg_cw")
    assert read_text("image_id,angle,w,h,cx,cy\na,30,4,2,5,6", "cxcywh_deg_cw") == [
        {"image_id": "a", "bbox": quad}
    ]


@pytest.mark.parametrize(
    ("text", "options", "substrings"),
    make_cases(
        empty=("", {}, ["no header names a box"]),
        unknown_name=(
            "Boxes\n" + CSV.replace("xmin", "west"),
            {},
            ["['image_id', 'category_id', 'west',"],
        ),
        very_wide=(",".join("a" * 101), {}, ["'a', ...]"]),
        contradicting_format=(
            CSV,
            {"format": "coco"},
            ['xmin, ymin, xmax, ymax contradict the format "coco"'],
        ),
        missing_score=(CSV, {"score": "conf"}, ["no column 'conf'", "score= one of ['image_id',"]),
        missing_id=(
            CSV.replace("image_id", "file"),
            {},
            ["image_id= one of ['file', 'category_id',", "'ymax']"],
        ),
        only_bbox=("bbox\n1 2 3 4", {}, ["no column 'image_id'"]),
        repeated_id=(
            CSV.replace("image_id,category_id", "Image ID,ImageID"),
            {},
            ["'Image ID' and 'ImageID'", "image_id="],
        ),
        repeated_flag=(
            "image,x,y,w,h,Difficult,DIFFICULT",
            {"format": "coco"},
            ["'Difficult' and 'DIFFICULT'"],
        ),
        two_boxes_beside_bbox=("image,bbox,x0,y0,x1,y1,X0", {}, ["'x0' and 'X0'"]),
        header_without_box=(
            "a,b\n1,2",
            {"header": ["image_id", "b"]},
            ["no columns name a box", "bbox="],
        ),
        missing_bbox=(CSV, {"bbox": "extent"}, ["no header names ['extent']"]),
        no_header=("a.jpg,1,2,3,4", {}, ["bbox=", "header="]),
        line_above_field_limit=("0.5," * 50_000, {}, ["no header names a box"]),
        late_header=("\n" * 1000 + CSV, {}, ["no header names a box"]),
        oversized_header_field=("x" * 200_000, {}, ["csv.field_size_limit"]),
    ),
)
def test_read_csv_raises_on_invalid_header(read_text, text, options, substrings):
    with assert_raises(ValueError, *substrings, prefix="a.csv: ", max_length=1000):
        read_text(text, **options)


@pytest.mark.parametrize(
    ("text", "options", "line_number", "substrings"),
    make_cases(
        rotation=("image_id,x1,y1,x2,y2,angle\na,0,0,1,1,0\na,0,0,1,1,5", {}, 3, ["angle is '5'"]),
        rotation_beside_bbox=("image_id,bbox,angle\na,0 0 1 1,90", {}, 2, ["angle is '90'"]),
        image_size_as_box_size=(
            "image,x,y,w,h,width,height\na,0,0,64,48,4,8",
            {"format": "coco"},
            2,
            ["'width'"],
        ),
        short_bbox=("image_id,bbox\na,1 2 3", {}, 2, ["bbox is '1 2 3'", "4 numbers"]),
        null_box_with_score=(
            "image_id,x1,y1,x2,y2,conf\na,NA,NA,NA,NA,0.5",
            {},
            2,
            ["score is 0.5"],
        ),
        empty_box_with_score=(SCORED_CSV + "c,cat,0.5,,,,", {}, 4, ["score is 0.5"]),
        truncated=(SCORED_CSV + "c,cat,0.5", {}, 4, ["score is 0.5"]),
        empty_class=(SCORED_CSV + "c,,0.5,1,1,2,2", {}, 4, ["label is empty", "category_id=False"]),
        total_row=(
            SCORED_CSV + "Total,,1.7,20,40,100,200",
            {},
            4,
            ["label is empty", "remove the row"],
        ),
        invalid_score=(SCORED_CSV + "c,cat,95%,1,1,2,2", {}, 4, ["conf is '95%'", "score=False"]),
        nan_score=(
            CSV.replace("café", "NaN"),
            {"score": "category_id"},
            2,
            ["category_id is 'NaN'"],
        ),
        invalid_flag=(
            "image_id,x,y,w,h,IsCrowd\na,0,0,1,1,no",
            {"format": "coco"},
            2,
            ["IsCrowd is 'no'"],
        ),
        row_before_header=("\n007,1,0,0,1,1\n" + CSV, {}, 2, ["header on line 3"]),
        row_inside_quotes=(
            CSV.replace("café", '"café').replace("007,1", '007,1"'),
            {},
            2,
            ["contain a row"],
        ),
        unclosed_quote=(CSV.replace("café", '"café'), {}, 2, ["end of data", "stray quote"]),
        unclosed_quote_between_tabs=(
            'image_id\tx1\ty1\tx2\ty2\ttext\n"a\nb"x\t0\t0\t1\t1\t',
            {},
            2,
            ["quote is not closed"],
        ),
        quoted_decimal_comma=(CSV.replace("48.5", '"48,5"'), {}, 2, ["'48,5'", "decimal comma"]),
        point_after_comma=(
            DECIMAL_COMMA_CSV + "a;b;0;0;1.000;9",
            {},
            4,
            ["'1.000'", "decimal comma"],
        ),
        comma_after_point=(
            CSV.replace(",", ";") + "a;b;0;0;1,5;9",
            {},
            4,
            ["'1,5'", "decimal comma"],
        ),
        surplus_cell=(
            "\n" + CSV.replace("48.5", "48,5"),
            {},
            3,
            ["['160']", "6 columns", "decimal comma"],
        ),
        surplus_cells=(
            "1,10,20,30,40,-1,-1",
            {"header": ["image", "x1", "y1", "x2", "y2"]},
            1,
            ["['-1', '-1']"],
        ),
        semicolon_row=(CSV + "a;b;0;0;1,5;1", {}, 4, ["another separator"]),
        padded_semicolon_row=(CSV + "a;b;0;0;1;1,,,,,", {}, 4, ["another separator"]),
        tab_row=(CSV + "a\tb\t0\t0\t1\t1", {}, 4, ["another separator"]),
        space_row=(CSV + "a b 0 0 1 1", {}, 4, ["another separator"]),
        quoted_row=(CSV + '"a,b,0,0,1,1"', {}, 4, ["another separator"]),
        spaces_in_single_file=(
            "a 0 0 1 1",
            {"header": ["image", "x1", "y1", "x2", "y2"]},
            1,
            ["another separator"],
        ),
        empty_coordinate=(CSV.replace("48.5", ""), {}, 2, ["xmax is ''"]),
        missing_coordinate=(CSV.replace(",160", ""), {}, 2, ["ymax is ''"]),
        underscore=(CSV.replace("48.5", "4_8"), {}, 2, ["xmax is '4_8'"]),
        nan=(CSV.replace("48.5", "nan"), {}, 2, ["xmax is 'nan'"]),
        inverted=(CSV.replace("48.5", "9"), {}, 2, ["xmax is less than xmin", '"two_points"']),
        negative_size=("image_id,x,y,w,h\na,0,0,-1,0", {"format": "coco"}, 2, ["negative"]),
        empty_id=(CSV.replace("007,1", " ,1"), {}, 3, ["image id is empty"]),
        empty_id_column=(CSV.replace("007", ""), {}, 2, ["image id is empty"]),
    ),
)
def test_read_csv_error_names_line(read_text, text, options, line_number, substrings):
    with assert_raises(ValueError, *substrings, prefix=f"a.csv, line {line_number}: "):
        read_text(text, **options)


def test_read_csv_hint_for_oversized_field_gives_record(read_text):
    text = "image,xmin,ymin,xmax,ymax,mask\na,0,0,1,1," + "12 3 " * 30_000
    with assert_raises(ValueError, "csv.field_size_limit", prefix="a.csv, line 2"):
        read_text(text)
    original_limit = csv.field_size_limit(10**6)
    try:
        assert read_text(text) == [{"image_id": "a", "bbox": UNIT_BOX}]
    finally:
        csv.field_size_limit(original_limit)


def test_header_search_in_wide_file_is_bounded(read_text, monkeypatch):
    name_counts = []
    monkeypatch.setattr(
        csv_header, "has_coordinate_names", lambda names: name_counts.append(len(names))
    )
    with assert_raises(ValueError, "no header", max_length=1000):
        read_text(("a.jpg" + ",0.5" * 25_000 + "\n") * 50)
    assert name_counts == [1] * 10  # The lines that start in the first million characters.


@pytest.mark.parametrize(
    "text",
    make_cases(
        spaces=("chair 1 1 10 10\n\nchair  1 1 10 5 \n",),
        commas=("chair,1,1,10,10\r\nchair,1,1,10,5,\r\n",),
        tabs=("\ufeffchair\t1\t1\t10\t10\nchair\t1\t1\t10\t5",),
        semicolons=("chair;1;1;10,0;10\nchair;1;1;10;5",),
        metadata=("source:camera\n2026-01-05T10:22:01\nchair 1 1 10 10\nchair 1 1 10 5",),
    ),
)
def test_read_csv_reads_one_file_per_image(write_file, text):
    paths = [
        write_file("set/classes.txt", "chair\ntable\n"),
        write_file("set/empty.txt", ""),
        write_file("set/labels.txt", text),
    ]
    expected = [
        {"image_id": "labels", "category_id": "chair", "bbox": Box(0, 0, 10, y)} for y in (10, 5)
    ]
    for source in "set", Path("set"), iter(paths):
        assert read_csv(source, format="voc_devkit", header=iter(PER_IMAGE_HEADER)) == expected


def test_read_csv_reads_dota_file(write_file):
    path = write_file("P1.txt", "imagesource:satellite\ngsd:0.25\n5 0 10 5 5 10 0 5 ship 1\n")
    header = ["x1", "y1", "x2", "y2", "x3", "y3", "x4", "y4", "class", "difficult"]
    bbox = Quad([(5, 0), (10, 5), (5, 10), (0, 5)])
    assert read_csv([path], format="quad", header=header) == [
        {"image_id": "P1", "category_id": "ship", "difficult": True, "bbox": bbox}
    ]


def test_read_csv_resolves_columns_across_all_files(write_file):
    paths = [write_file("a.txt", ",0,0,1,1"), write_file("b.txt", "cat,0,0,1,1")]
    with assert_raises(ValueError, "class is empty", prefix="a.txt, line 1"):
        read_csv(paths, format="voc", header=PER_IMAGE_HEADER)


@pytest.mark.parametrize(
    ("text", "line_number", "problem"),
    make_cases(
        space_in_class=("chair 1 1 10 10\ndining table 1 1 10 10", 2, "6 fields"),
        number_in_class=("coin 2 1 1 10 10", 1, "6 fields"),
        missing_field=("chair 1 1 10", 1, "4 fields"),
        late_metadata=("chair 1 1 10 10\ngsd:0.25", 2, "1 fields"),
        unknown_separator=("title\ncat:10:20:50:100", 2, "another separator"),
        mixed_separators=("cat 1 1 10 10\ncat,1,1,10,10", 1, "another separator"),
        inverted=("cat 24 16 8 64", 1, "xmax is less"),
    ),
)
def test_read_csv_error_names_line_of_per_image_file(write_file, text, line_number, problem):
    with assert_raises(ValueError, problem, prefix=f"a.txt, line {line_number}: "):
        read_csv([write_file("a.txt", text)], format="voc", header=PER_IMAGE_HEADER)


@pytest.mark.parametrize(
    ("options", "problem"),
    make_cases(
        no_header=({}, "requires header="),
        image_id=({"header": PER_IMAGE_HEADER, "image_id": "class"}, "image_id = 'class'"),
        id_column=({"header": ["filename", *PER_IMAGE_HEADER]}, "'filename'"),
        frame_column=({"header": ["frame", *PER_IMAGE_HEADER]}, "'frame'"),
    ),
)
def test_read_csv_raises_on_invalid_per_image_arguments(write_file, options, problem):
    write_file("set/a.txt", "")
    with assert_raises(ValueError, problem):
        read_csv("set", format="voc", **options)
