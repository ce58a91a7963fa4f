"""Write small FBX files, binary or text. A record is a tuple of its name, values and children."""

import base64
import struct
import zlib

import numpy as np

TICKS = 46_186_158_000
CONSTANT, LINEAR, CUBIC, USER = 0x2, 0x4, 0x8, 0x400
SQUARE = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)]
ARRAY_CODES = {"f8": b"d", "f4": b"f", "i8": b"l", "i4": b"i"}


def leaf(name, *values):
    return name, values, []


def properties(named):
    """An underscore in a name stands for a space."""
    rows = [
        leaf("P", name.replace("_", " "), "", "", "A", *np.ravel(value).tolist())
        for name, value in named.items()
    ]
    return "Properties70", (), rows


def flat(values, kind="f8"):
    return np.ravel(np.array(values, kind))


class Label(str):
    """A kind and a name, which the two encodings join differently."""


class Fbx:
    """In metres, unless `settings` says otherwise. Each method gives its object's number."""

    def __init__(self, **settings):
        self.settings, self.objects, self.connections = {"UnitScaleFactor": 100, **settings}, [], []

    def add(self, kind, name, subclass="", *children, to=None, into=None, **named):
        number = 1000 + len(self.objects)
        values = number, Label(f"{kind}::{name}"), subclass
        self.objects.append((kind, values, [properties(named), *children]))
        if to is not None:
            self.connect(number, to, into)
        return number

    def connect(self, source, target, into=None):
        self.connections.append(
            leaf("C", "OP" if into else "OO", source, target, *[into] * bool(into))
        )

    def model(self, name, parent=0, subclass="LimbNode", **named):
        return self.add("Model", name, subclass, to=parent, **named)

    def mesh(self, model, points=SQUARE, polygons=((0, 1, 2, 3),), *layers):
        corners = np.concatenate([(*each[:-1], ~each[-1]) for each in polygons])
        arrays = leaf("Vertices", flat(points)), leaf("PolygonVertexIndex", flat(corners, "i4"))
        return self.add("Geometry", "", "Mesh", *arrays, *layers, to=model)

    def cluster(self, skin, bone, points, weights, inverse_bind):
        arrays = leaf("Indexes", flat(points, "i4")), leaf("Weights", flat(weights))
        bind = leaf("Transform", flat(np.transpose(inverse_bind)))
        self.connect(bone, self.add("Deformer", "", "Cluster", *arrays, bind, to=skin))

    def shape(self, channel, points, offsets):
        arrays = leaf("Indexes", flat(points, "i4")), leaf("Vertices", flat(offsets))
        self.add("Geometry", "", "Shape", *arrays, to=channel)

    def take(self, name="take", start=0, stop=2):
        """Gives the take and its first layer."""
        span = {"LocalStart": round(start * TICKS), "LocalStop": round(stop * TICKS)}
        stack = self.add("AnimationStack", name, **span)
        return stack, self.add("AnimationLayer", "base", to=stack)

    def animate(self, layer, target, name, times, values, flags=LINEAR, data=(0, 0, 0, 0), *more):
        """`values` has a column for each component. All keys share `flags` and `data`."""
        node = self.add("AnimationCurveNode", "", to=layer)
        self.connect(node, target, name)
        columns = np.reshape(values, (len(times), -1)).T
        for axis, column in zip("XYZ" if len(columns) == 3 else [name], columns, strict=True):
            arrays = (
                leaf("KeyTime", flat(np.round(np.multiply(times, TICKS)), "i8")),
                leaf("KeyValueFloat", flat(column, "f4")),
                leaf("KeyAttrFlags", flat([flags], "i4")),
                leaf("KeyAttrDataFloat", flat(data, "f4")),
                leaf("KeyAttrRefCount", flat([len(times)], "i4")),
            )
            self.add("AnimationCurve", "", "", *arrays, *more, to=node, into=f"d|{axis}")

    def records(self, version):
        return [
            ("FBXHeaderExtension", (), [leaf("FBXVersion", version)]),
            ("GlobalSettings", (), [properties(self.settings)]),
            ("Objects", (), self.objects),
            ("Connections", (), self.connections),
        ]

    def text(self, version=7400):
        return "".join(_text(record, "") for record in self.records(version)).encode()

    def binary(self, version=7400, packed=True):
        data = bytearray(b"Kaydara FBX Binary  \0\x1a\0" + struct.pack("<I", version))
        _append(
            data,
            self.records(version),
            struct.Struct("<QQQB" if version >= 7500 else "<IIIB"),
            packed,
        )
        return bytes(data)


def layer(kind, name, values, mapping="ByPolygonVertex", indices=None, label=""):
    lookup = [] if indices is None else [leaf(f"{name}Index", flat(indices, "i4"))]
    return (
        f"LayerElement{kind}",
        (0,),
        [
            leaf("Name", label),
            leaf("MappingInformationType", mapping),
            leaf("ReferenceInformationType", "IndexToDirect" if lookup else "Direct"),
            leaf(name, flat(values, "i4" if kind == "Material" else "f8")),
            *lookup,
        ],
    )


def _text(record, indent):
    name, values, children = record
    words = []
    for value in values:
        if isinstance(value, np.ndarray):
            numbers = value.view(np.int32) if name == "KeyAttrDataFloat" else value
            words.append(
                f"*{len(value)} {{\n{indent}\ta: {','.join(map(str, numbers.tolist()))}\n{indent}}}"
            )
        elif isinstance(value, bytes):
            words.append(f'"{base64.b64encode(value).decode()}"')
        else:
            words.append(f'"{value}"' if isinstance(value, str) else str(value))
    inner = "".join(_text(child, indent + "\t") for child in children)
    block = f" {{\n{inner}{indent}}}" if children or not values else ""
    return f"{indent}{name}: {', '.join(words)}{block}\n"


def _append(data, records, head, packed):
    for name, values, children in records:
        start, encoded = len(data), b"".join(_binary(value, packed) for value in values)
        data += bytes(head.size) + name.encode() + encoded
        if children:
            _append(data, children, head, packed)
        head.pack_into(data, start, len(data), len(values), len(encoded), len(name))
    data += bytes(head.size)


def _binary(value, packed):
    if isinstance(value, np.ndarray):
        packed = packed and value.nbytes > 128
        stored = zlib.compress(value.tobytes()) if packed else value.tobytes()
        head = struct.pack("<III", len(value), packed, len(stored))
        return ARRAY_CODES[value.dtype.str[1:]] + head + stored
    if isinstance(value, Label):
        value = "\0\1".join(value.split("::", 1)[::-1])
    if isinstance(value, str | bytes):
        code, stored = (b"S", value.encode()) if isinstance(value, str) else (b"R", value)
        return code + struct.pack("<I", len(stored)) + stored
    return (
        b"L" + struct.pack("<q", value)
        if isinstance(value, int)
        else b"D" + struct.pack("<d", value)
    )
