import gzip
import math
import random

import numpy as np
import pytest

from engine import EngineError
from engine.formats.references import is_remote, resolve
from engine.formats.vrml.document import parse
from engine.formats.vrml.schema import field_type
from engine.limits import limited

HEADER = "#VRML V2.0 utf8 written by hand\n"
MOVER = """
PROTO Mover [ exposedField SFVec3f at 1 2 3  eventIn SFTime set_start  field SFTime period 2
              field MFNode parts [] ] {
  DEF Body Transform { translation IS at children IS parts }
  DEF Clock TimeSensor { startTime IS set_start cycleInterval IS period }
}
"""
MOVER_XML = """
<ProtoDeclare name="Mover"><ProtoInterface>
  <field name="at" type="SFVec3f" accessType="inputOutput" value="1 2 3"/>
  <field name="parts" type="MFNode" accessType="initializeOnly"/>
</ProtoInterface><ProtoBody><Transform DEF="Body"><IS>
  <connect nodeField="translation" protoField="at"/>
  <connect nodeField="children" protoField="parts"/>
</IS></Transform></ProtoBody></ProtoDeclare>
"""


@pytest.fixture
def read(tmp_path):
    def run(content, **others):
        for name, text in others.items():
            (tmp_path / f"{name}.wrl").write_text(HEADER + text)
        if isinstance(content, str):
            xml = content.lstrip().startswith("<")
            content = (f"<X3D><Scene>{content}</Scene></X3D>" if xml else HEADER + content).encode()
        (tmp_path / "world.wrl").write_bytes(content)
        return parse(tmp_path / "world.wrl")

    return run


def named(document, name):
    return next(node for node in document.nodes if node.name == name)


def wires(document):
    return {f"{r.source.name}.{r.output}>{r.target.name}.{r.input}" for r in document.routes}


def test_defaults_are_filled_in_and_lists_are_not_shared(read):
    first, second = read("Transform { translation 1 2 3 } Transform {}").roots
    assert first.fields["translation"].tolist() == [1, 2, 3]
    assert second.fields["rotation"].tolist() == [0, 0, 1, 0]
    assert first.fields["children"] is not second.fields["children"]
    assert second.place == "world.wrl, line 2"


@pytest.mark.parametrize("repeats", [1, 50])
def test_numbers_in_every_spelling(read, repeats):
    keys, indices = ".5,5. +1 # 7\n1e-3 2E+1 1-2 " * repeats, "0x1F -1 +2 3.0 " * repeats
    keyed, faces = read(
        f"ScalarInterpolator {{ key [{keys}] keyValue 4 }} IndexedFaceSet{{coordIndex[{indices}]}}"
    ).roots
    assert keyed.fields["key"].tolist() == [0.5, 5, 1, 0.001, 20, 1, -2] * repeats
    assert keyed.fields["keyValue"].tolist() == [4]
    assert faces.fields["coordIndex"].tolist() == [31, -1, 2, 3] * repeats
    assert faces.fields["coordIndex"].dtype == np.int64


def test_a_field_may_follow_a_number_and_start_with_e(read):
    (material,) = read("Material { shininess 1 emissiveColor 1,0,0}").roots
    assert material.fields["emissiveColor"].tolist() == [1, 0, 0]


def test_strings_span_lines_and_hold_hashes_and_escapes(read):
    (text,) = read('Text { string ["a # \\"b\\"\nc", "d\\\\e\\f"] }').roots
    assert text.fields["string"] == ('a # "b"\nc', "d\\e\\f")


def test_images_unpack_into_components(read):
    (texture,) = read("PixelTexture { image 1 2 4 0xFF000080 0x00FF00FF }").roots
    assert texture.fields["image"].tolist() == [[[255, 0, 0, 128]], [[0, 255, 0, 255]]]


@pytest.mark.parametrize("name", ["a-b", "Tür", "3D_box", "01", "Cube.001"])
def test_names_as_exporters_write_them(read, name):
    document = read(
        f"DEF {name} TimeSensor {{}} DEF B Material {{}} USE {name}"
        f" ROUTE {name} . fraction_changed TO B.set_shininess"
    )
    assert document.roots[0] is document.roots[2]
    assert wires(document) == {f"{name}.fraction>B.shininess"}


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_gzip_encodings_and_bare_carriage_returns(read, encoding):
    text = "#VRML V2.0 utf8\r# note\rDEF Tür Group {}"
    assert read(gzip.compress(text.encode(encoding)) + b"\0\0").roots[0].name == "Tür"


def test_a_reused_name_means_the_nearest_definition_before(read):
    roots = read("DEF A Group {} USE A DEF A Switch { choice Group {} } USE A").roots
    assert [node.type for node in roots] == ["Group", "Group", "Switch", "Switch"]
    assert len(roots[2].fields["children"]) == 1


def test_routes_stand_anywhere_and_are_checked(read):
    document = read("""META "a" "b" DEF T Transform { children [ DEF C TimeSensor {}
        DEF P PositionInterpolator { ROUTE C.fraction_changed TO P.set_fraction }
        ROUTE P.value_changed TO T.translation ] }
        ROUTE P.value_changed TO T.set_translation
        ROUTE P.value_changed TO T.rotation  ROUTE P.value_changed TO Nobody.scale""")
    assert wires(document) == {"C.fraction>P.fraction", "P.value>T.translation"}
    assert len(document.routes) == 2
    assert "SFVec3f but rotation is SFRotation" in document.skipped[0]
    assert "Nobody" in document.skipped[1]


def test_each_proto_instance_has_its_own_nodes_and_routes(read):
    document = read(f"""{MOVER} DEF A Mover {{ period 5 parts Group {{}} }} Mover {{}}
        DEF P PositionInterpolator {{}} ROUTE P.value_changed TO A.set_at""")
    assert [node.name for node in document.roots] == ["A/Body", "Mover1/Body", "P"]
    assert [len(node.fields["children"]) for node in document.roots[:2]] == [1, 0]
    assert named(document, "A/Clock").fields["cycleInterval"] == 5
    assert named(document, "Mover1/Clock").fields["cycleInterval"] == 2
    assert field_type(named(document, "A"), "start") == "SFTime"
    assert wires(document) == {
        "P.value>A.at",
        "A.at>A/Body.translation",
        "A/Body.translation>A.at",
    }


def test_a_proto_may_use_a_node_from_around_its_declaration(read):
    shared, user = read("""DEF K Group {}
        PROTO P [ field MFNode parts USE K ] { Group { children IS parts } } P {}""").roots
    assert user.fields["children"] == [shared]


def test_a_script_can_only_make_a_sensor_wait(read):
    document = read(f"""{MOVER} DEF A Mover {{}} DEF T Transform {{ children DEF S Script {{
        eventOut SFTime go  eventOut SFVec3f at  field SFNode parent USE T  url "javascript: }}" }}
        }} ROUTE S.go TO A.set_start ROUTE S.at TO T.translation""")
    assert wires(document) == {"S.go>A.start", "A.start>A/Clock.startTime"}
    assert named(document, "T").fields["children"] == []
    assert len(document.skipped) == 1


@pytest.mark.parametrize(
    "text",
    [
        'Switch { odd [1 "a" TRUE] metadata MetadataSet {} choice [ Alien { a 1 b DEF K Group {} }'
        " Alien {} USE K ] }",
        '<Switch odd="1"><MetadataSet/><Alien a="1"><Group DEF="K"/></Alien><Alien/>'
        '<Group USE="K"/></Switch>',
    ],
)
def test_unknown_things_are_named_once_and_keep_their_place_in_a_switch(read, text):
    document = read(text)
    assert [node.name for node in document.roots[0].fields["children"]] == [None, None, "K"]
    odd, alien = document.skipped
    assert "field odd" in odd
    assert "node Alien" in alien


def test_externprotos_inlines_and_imports(read):
    document = read(
        """EXTERNPROTO M [ exposedField SFVec3f at ] ["http://example.invalid/a" "LIB.wrl#Mover"]
        DEF A M {} DEF In Inline { url ".\\part.wrl" } IMPORT In.Out AS Clock
        DEF S ScalarInterpolator {} ROUTE Clock.fraction_changed TO S.set_fraction
        Inline { url "gone.wrl" } Inline { url "https://example.invalid/b.wrl" }""",
        lib="PROTO Other [] { Group {} }" + MOVER,
        part="DEF C TimeSensor {} EXPORT C AS Out",
    )
    assert document.roots[0].fields["translation"].tolist() == [1, 2, 3]
    assert document.roots[1].fields["children"] == [named(document, "In/C")]
    assert wires(document) == {"In/C.fraction>S.fraction"}
    missing, remote = document.skipped
    assert "'gone.wrl' is missing" in missing
    assert "b.wrl' is not fetched" in remote


def test_units_of_angle_and_length(read):
    (root,) = read(f"""PROFILE Full COMPONENT H-Anim:1 COMPONENT Text : 1
        UNIT angle degree {math.pi / 180} UNIT length cm 0.01
        Viewpoint {{ orientation 0 1 0 90 fieldOfView 60 }} Viewpoint {{}}""").roots
    given, default = root.fields["children"]
    assert root.fields["scale"].tolist() == [0.01] * 3
    assert given.fields["orientation"] == pytest.approx([0, 1, 0, math.pi / 2])
    assert given.fields["fieldOfView"] == pytest.approx(math.pi / 3)
    assert default.fields["fieldOfView"] == pytest.approx(math.pi / 4)


def test_xml_protos_containers_and_strings(read):
    document = read(f"""{MOVER_XML}<ProtoInstance name="Mover" DEF="A">
        <fieldValue name="at" value="4,5,6"/><fieldValue name="parts"><Shape>
        <Text string='"a b" "R&D"' solid="true"><FontStyle style="BOLD"/></Text></Shape>
        </fieldValue></ProtoInstance>""")
    body = document.roots[0].fields
    text = body["children"][0].fields["geometry"].fields
    assert body["translation"].tolist() == [4, 5, 6]
    assert (text["string"], text["solid"]) == (("a b", "R&D"), True)
    assert text["fontStyle"].fields["style"] == "BOLD"
    assert document.skipped == []


def test_xml_entities_are_not_expanded(read, tmp_path):
    (tmp_path / "other.txt").write_text("fetched")
    document = read(b"""\n<?xml version="1.0"?><!DOCTYPE X3D SYSTEM "other.txt" [
        <!ENTITY a "expanded"> <!ENTITY b SYSTEM "other.txt"> ]>
        <X3D><Scene><WorldInfo title="&a;&lt;">&b;</WorldInfo></Scene></X3D>""")
    assert document.roots[0].fields["title"] == "&a;<"
    assert len(document.skipped) == 2


def doubling(first, step):
    return first + "".join(step.format(n=n + 1, m=n) for n in range(40))


REFUSED = [
    ("Group {\n  children [ } ]", r"world.wrl, line 3, column 14: expected a node"),
    ("Transform { scale 1 2 }", "line 2, column 19: scale: expected 3 numbers, found 2"),
    ("Group { children [", "cut short"),
    ('WorldInfo { title "a }', "closing quote"),
    ("Sphere { radius 1e999 }", "finite"),
    ("Coordinate { point [ 0 nan 0 ] }", "finite"),
    ("Coordinate { point [ 0 -1.#IND 0\n] }", "finite"),
    ("<Sphere radius='inf'/>", "line 1, column 13: radius: inf is not a finite"),
    ("<Group>", r"line 1, column \d+: malformed XML"),
    ("PixelTexture { image 99999 99999 3 }", "image_pixels"),
    ("DEF A Group { children USE A }", "contains itself"),
    ("PROTO P [] { Group { children P {} } } P {}", "PROTO P contains itself"),
    (MOVER + "DEF A Mover { parts USE A }", "contains itself"),
    ("Group { children " * 5000, "nested"),
    ("<Group>" * 5000, "nested"),
    (doubling("PROTO P0 [] {Box{}}", "PROTO P{n} [] {{P{m}{{}} P{m}{{}}}}") + "P40{}", "expands"),
    (doubling("DEF G0 Group{}", "DEF G{n} Group{{children[USE G{m} USE G{m}]}}"), "multiplies"),
    (b"#VRML V1.0 ascii\nSeparator {}", "VRML 1.0"),
    (b"", "empty"),
    (b"<html></html>", "not X3D"),
    (gzip.compress(HEADER.encode())[:-9], "cut short"),
]


@pytest.mark.parametrize(("content", "cause"), REFUSED, ids=[cause for _, cause in REFUSED])
def test_bad_files_are_refused_with_their_cause(read, content, cause):
    with pytest.raises(EngineError, match=cause):
        read(content)


def test_unpacking_stops_at_the_size_limit(read):
    with limited({"unpacked_bytes": 1 << 20}), pytest.raises(EngineError, match="unpacked_bytes"):
        read(gzip.compress(b" " * (2 << 20)))


@pytest.mark.parametrize("text", [MOVER + "Mover {}", MOVER_XML + "<ProtoInstance name='Mover'/>"])
def test_damage_gives_a_document_or_an_engine_error(read, text):
    chance, refused = random.Random(1), 0
    for _ in range(200):
        start = chance.randrange(len(text))
        try:
            read(text[:start] + chance.choice('{}[]".<0 ') + text[start + chance.randrange(9) :])
        except EngineError:
            refused += 1
    assert 0 < refused < 200


@pytest.mark.parametrize(
    "url",
    ["Maps/a b.png", "maps\\A B.PNG", "Maps/a%20b.png#x", "file:Maps/a b.png", "C:\\Maps\\a b.png"],
)
def test_references_find_local_files(tmp_path, url):
    wanted = tmp_path / "Maps" / "a b.png"
    wanted.parent.mkdir()
    wanted.touch()
    assert resolve(url, tmp_path).samefile(wanted)
    assert resolve(wanted.as_uri(), tmp_path.parent) == wanted
    assert not is_remote(url)


@pytest.mark.parametrize("url", ["", ".", "gone.png", "a\0b", "http://example.invalid/a.png"])
def test_references_to_anything_else_find_nothing(tmp_path, url):
    (tmp_path / "a.png").touch()
    assert resolve(url, tmp_path) is None


@pytest.mark.parametrize(
    "text",
    [
        """PROTO Note [ field MFNode about [] ] { Group {} }
        DEF Memo Note { about [ DEF Holder Transform { children USE Memo } ] }""",
        """PROTO Note [ field MFNode about [] ] { Group {} }
        DEF Memo Note { about Note { about DEF Holder Group { children USE Memo } } }""",
        """<ProtoDeclare name="Note"><ProtoInterface>
        <field name="about" type="MFNode" accessType="initializeOnly"/></ProtoInterface>
        <ProtoBody><Group/></ProtoBody></ProtoDeclare>
        <ProtoInstance name="Note" DEF="Memo"><fieldValue name="about"><Group DEF="Holder">
        <ProtoInstance name="Note" USE="Memo"/></Group></fieldValue></ProtoInstance>""",
    ],
    ids=["direct", "nested", "xml"],
)
def test_a_proto_field_may_refer_to_its_own_instance(read, text):
    document = read(text)
    assert named(document, "Holder").fields["children"] == document.roots
    assert (document.roots[0].type, document.skipped) == ("Group", [])
