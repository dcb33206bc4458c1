"""Writes DICOM files, and reads .npy and NIfTI files, for the tests. It shares no code with the reader."""

import array
import ast
import gzip
import itertools
import struct
import types

EXPLICIT = "1.2.840.10008.1.2.1"
CT = "1.2.840.10008.5.1.4.1.1.2"
TAGS = {
    "SpecificCharacterSet": (0x00080005, "CS"), "ImageType": (0x00080008, "CS"),
    "SOPClassUID": (0x00080016, "UI"), "SOPInstanceUID": (0x00080018, "UI"),
    "Modality": (0x00080060, "CS"), "SeriesDescription": (0x0008103E, "LO"),
    "PatientName": (0x00100010, "PN"), "PatientID": (0x00100020, "LO"), "EchoTime": (0x00180081, "DS"),
    "FrameTime": (0x00181063, "DS"), "SeriesInstanceUID": (0x0020000E, "UI"),
    "SeriesNumber": (0x00200011, "IS"), "AcquisitionNumber": (0x00200012, "IS"),
    "InstanceNumber": (0x00200013, "IS"), "Position": (0x00200032, "DS"),
    "Orientation": (0x00200037, "DS"), "PlanePosition": (0x00209113, "SQ"),
    "PlaneOrientation": (0x00209116, "SQ"), "Samples": (0x00280002, "US"),
    "Photometric": (0x00280004, "CS"), "Planar": (0x00280006, "US"), "Frames": (0x00280008, "IS"),
    "Rows": (0x00280010, "US"), "Columns": (0x00280011, "US"), "Spacing": (0x00280030, "DS"),
    "Allocated": (0x00280100, "US"), "Stored": (0x00280101, "US"), "HighBit": (0x00280102, "US"),
    "Signed": (0x00280103, "US"), "Centre": (0x00281050, "DS"), "Width": (0x00281051, "DS"),
    "Intercept": (0x00281052, "DS"), "Slope": (0x00281053, "DS"), "RedDescriptor": (0x00281101, "US"),
    "GreenDescriptor": (0x00281102, "US"), "BlueDescriptor": (0x00281103, "US"),
    "RedSegments": (0x00281221, "OW"), "GreenSegments": (0x00281222, "OW"),
    "BlueSegments": (0x00281223, "OW"), "Measures": (0x00289110, "SQ"),
    "Transformation": (0x00289145, "SQ"), "GridOffsets": (0x3004000C, "DS"), "Shared": (0x52009229, "SQ"),
    "PerFrame": (0x52009230, "SQ"), "Floats": (0x7FE00008, "OF"), "Doubles": (0x7FE00009, "OD"),
    "Pixels": (0x7FE00010, "OW"), "Fragments": (0x7FE00010, "OB"),
    "Thickness": (0x00180050, "DS"), "Segment": (0x0062000A, "SQ"), "SegmentNumber": (0x0062000B, "US"),
    "UntypedSlope": (0x00281053, "UN"),
    "SeriesDate": (0x00080021, "DA"), "AcquisitionDate": (0x00080022, "DA"), "SeriesTime": (0x00080031, "TM"),
    "AcquisitionTime": (0x00080032, "TM"), "Manufacturer": (0x00080070, "LO"), "Code": (0x00080100, "SH"),
    "Scheme": (0x00080102, "SH"), "Component": (0x00089208, "CS"), "BirthDate": (0x00100030, "DA"),
    "Sex": (0x00100040, "CS"), "Size": (0x00101020, "DS"), "Weight": (0x00101030, "DS"),
    "ScanningSequence": (0x00180020, "CS"), "RepetitionTime": (0x00180080, "DS"),
    "SliceSpacing": (0x00180088, "DS"), "InjectionTime": (0x00181072, "TM"), "Dose": (0x00181074, "DS"),
    "HalfLife": (0x00181075, "DS"), "InjectionDateTime": (0x00181078, "DT"), "ToDetector": (0x00181110, "DS"),
    "ToPatient": (0x00181111, "DS"), "Magnification": (0x00181114, "DS"), "ImagerSpacing": (0x00181164, "DS"),
    "FrameDuration": (0x00181242, "IS"), "PhaseDirection": (0x00181312, "CS"), "Shutter": (0x00181600, "CS"),
    "ShutterLeft": (0x00181602, "IS"), "ShutterRight": (0x00181604, "IS"), "ShutterTop": (0x00181606, "IS"),
    "ShutterBottom": (0x00181608, "IS"), "ShutterCentre": (0x00181610, "IS"),
    "ShutterRadius": (0x00181612, "IS"), "ShutterVertices": (0x00181620, "IS"), "Regions": (0x00186011, "SQ"),
    "Left": (0x00186018, "UL"), "Top": (0x0018601A, "UL"), "Right": (0x0018601C, "UL"),
    "Bottom": (0x0018601E, "UL"), "UnitsX": (0x00186024, "US"), "UnitsY": (0x00186026, "US"),
    "DeltaX": (0x0018602C, "FD"), "DeltaY": (0x0018602E, "FD"), "BValue": (0x00189087, "FD"),
    "Gradient": (0x00189089, "FD"), "FrameKind": (0x00189226, "SQ"), "TemporalPosition": (0x00200100, "IS"),
    "Comments": (0x00204000, "LT"), "Content": (0x00209111, "SQ"), "Indices": (0x00209157, "UL"),
    "IndexPointer": (0x00209165, "AT"), "Dimensions": (0x00209222, "SQ"), "RescaleType": (0x00281054, "LO"),
    "ModalityLut": (0x00283000, "SQ"), "VoiLut": (0x00283010, "SQ"), "MapUnit": (0x004008EA, "SQ"),
    "Maps": (0x00409096, "SQ"), "MapLast": (0x00409211, "US"), "MapTable": (0x00409212, "FD"),
    "MapFirst": (0x00409216, "US"), "MapIntercept": (0x00409224, "FD"), "MapSlope": (0x00409225, "FD"),
    "Drug": (0x00540016, "SQ"), "Units": (0x00541001, "CS"), "SuvType": (0x00541006, "CS"),
    "Decay": (0x00541102, "CS"), "ReferenceTime": (0x00541300, "DS"), "SegmentationType": (0x00620001, "CS"),
    "Segments": (0x00620002, "SQ"), "Number": (0x00620004, "US"), "Label": (0x00620005, "LO"),
    "Lab": (0x0062000D, "US"), "LutShape": (0x20500020, "CS"), "DoseUnits": (0x30040002, "CS"),
    "DoseScaling": (0x3004000E, "DS"), "Rois": (0x30060020, "SQ"), "RoiNumber": (0x30060022, "IS"),
    "RoiName": (0x30060026, "LO"), "RoiColour": (0x3006002A, "IS"), "RoiContours": (0x30060039, "SQ"),
    "Contours": (0x30060040, "SQ"), "ContourType": (0x30060042, "CS"), "Points": (0x30060050, "DS"),
    "ContourImage": (0x30060016, "SQ"), "ImageUID": (0x00081155, "UI"),
    "ContoursOf": (0x30060084, "IS"), "OverlayRows": (0x60020010, "US"), "OverlayColumns": (0x60020011, "US"),
    "OverlayOrigin": (0x60020050, "SS"), "OverlayData": (0x60023000, "OW"),
}  # fmt: skip
BINARY_TYPES = {"US": "H", "AT": "H", "SS": "h", "UL": "I", "FL": "f", "FD": "d"}
serial_numbers = itertools.count(1)


def item(body):
    return struct.pack("<HHI", 0xFFFE, 0xE000, len(body) + len(body) % 2) + body + bytes(len(body) % 2)


def element(tag, kind, value):
    head = struct.pack("<HH", tag >> 16, tag & 0xFFFF) + kind.encode()
    values = value if isinstance(value, list | tuple) else [value]
    if kind == "OB":
        end = struct.pack("<HHI", 0xFFFE, 0xE0DD, 0)
        return head + b"\0\0\xff\xff\xff\xff" + b"".join(map(item, [b"", *values])) + end
    if kind == "SQ":
        body = b"".join(item(attributes(one)) for one in values)
    elif isinstance(value, bytes):
        body = value
    elif kind in BINARY_TYPES:
        body = packed(BINARY_TYPES[kind], values)
    else:
        body = "\\".join(f"{one:.10g}" if isinstance(one, float) else str(one) for one in values).encode()
    body += (b"\0" if kind in ("UI", "OW") else b" ") * (len(body) % 2)
    return head + struct.pack("<xxI" if kind in ("SQ", "OW", "OF", "OD", "UN") else "<H", len(body)) + body


def private(group, creator, block, elements):
    """Keywords for a vendor's attributes, given as {element: (type, value)}."""
    named = {f"{group:04x}{block:04x} LO": creator}
    for number, (kind, value) in elements.items():
        named[f"{group:04x}{block:02x}{number:02x} {kind}"] = value
    return named


def attributes(named):
    def tag_of(name):
        return TAGS.get(name) or (int(name[:8], 16), name[9:])

    ordered = sorted((tag_of(name), value) for name, value in named.items() if value is not None)
    return b"".join(element(*tag, value) for tag, value in ordered)


def packed(code, values):
    return array.array(code, values).tobytes()


def write_dicom(path, syntax=EXPLICIT, **given):
    """An axial CT slice of 16 unsigned bits, but for what is given. None leaves an attribute out."""
    named = {
        "SOPClassUID": CT, "SOPInstanceUID": f"2.25.{next(serial_numbers)}", "Modality": "CT",
        "PatientName": "Secret^Name", "PatientID": "SECRET", "SeriesInstanceUID": "2.25.0", "SeriesNumber": 1,
        "Position": (0, 0, 0), "Orientation": (1, 0, 0, 0, 1, 0), "Spacing": (1, 1), "Samples": 1,
        "Photometric": "MONOCHROME2", "Rows": 3, "Columns": 5, "Allocated": 16, "Signed": 0, **given,
    }  # fmt: skip
    named.setdefault("Stored", named["Allocated"])
    named.setdefault("HighBit", named["Stored"] - 1)
    meta = element(0x00020002, "UI", named["SOPClassUID"]) + element(0x00020010, "UI", syntax)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(bytes(128) + b"DICM" + element(0x00020000, "UL", len(meta)) + meta + attributes(named))
    return path


def read_npy(path):
    """The shape, and the values in one list."""
    data = path.read_bytes()
    start = 10 + struct.unpack("<H", data[8:10])[0]
    header = ast.literal_eval(data[10:start].decode())
    codes = {"|u1": "B", "<i2": "h", "<u2": "H", "<i4": "i", "<u4": "I", "<f4": "f", "<f8": "d"}
    return header["shape"], array.array(codes[header["descr"]], data[start:]).tolist()


def read_nifti(path):
    """The sizes, the three rows of the affine, the time step, and the scaled values in one list."""
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    count, *sizes = struct.unpack_from("<8h", data, 40)
    code = {2: "B", 4: "h", 512: "H", 16: "f", 64: "d"}[struct.unpack_from("<h", data, 70)[0]]
    slope, intercept = struct.unpack_from("<2f", data, 112)
    return types.SimpleNamespace(
        sizes=sizes[:count],
        affine=[round(value, 4) for value in struct.unpack_from("<12f", data, 280)],
        seconds=struct.unpack_from("<f", data, 92)[0],
        values=[value * slope + intercept for value in array.array(code, data[352:])],
    )


def write_ball(folder, slices=range(24), **given):
    """48 mm a side, of air, with a ball of 1000 HU and radius 12 mm at (4, 0, 0)."""
    for k in slices:
        z = 2 * k - 24
        squares = ((x - 28) ** 2 + (y - 24) ** 2 + z * z for y in range(49) for x in range(49))
        pixels = packed("H", (round(min(max(1024 + 700 * (12 - d**0.5), 24), 2024)) for d in squares))
        place = {"Position": (-24, -24, z), "InstanceNumber": k, "Rows": 49, "Columns": 49}
        write_dicom(folder / f"{k}", Pixels=pixels, Intercept=-1024, Slope=1, **place, **given)
    return folder
