"""C# follows the C headers, and those follow the library."""

import re
import unittest

from dotnet_declarations import ROOT, TARGET, declarations, pascal, read_headers

# The C enumerations whose library counterparts have other names.
RENAMED = {
    "BorderMode": "Border",
    "ThresholdKind": "Threshold",
    "MorphologyKind": "Morphology",
    "FramePixels": "PixelFormat",
}
# .NET has no CUDA stream or DLPack tensor to pass.
ONLY_FOR_C = {
    "pixmoor_stream_from_cuda", "pixmoor_array_view_cuda", "pixmoor_array_hand_to",
    "pixmoor_array_to_dlpack", "pixmoor_array_from_dlpack",
}  # fmt: skip


def text_of(pattern):
    return "\n".join(path.read_text() for path in ROOT.glob(pattern) if path != TARGET)


def c_functions():
    return set(re.findall(r"PIXMOOR_API [^(]+\s(\w+)\(", read_headers().text))


class Declarations(unittest.TestCase):
    def test_the_generated_file_is_up_to_date(self):
        self.assertEqual(TARGET.read_text(), declarations(), "run tools/dotnet_declarations.py")

    def test_c_has_every_operator(self):
        for header in ("imgproc", "inspection", "geometry"):
            names = re.findall(r"^PIXMOOR_API \S+ (\w+)\(", text_of(f"include/pixmoor/{header}.h"), re.M)
            self.assertTrue(names, header)
            self.assertEqual({f"pixmoor_{name}" for name in names} - c_functions(), set())

    def test_csharp_calls_every_function(self):
        called = set(re.findall(r"pixmoor_\w+", text_of("bindings/dotnet/Pixmoor/*.cs")))
        self.assertEqual(c_functions() - called, ONLY_FOR_C)

    def test_enumerators_have_the_librarys_numbers(self):
        library = re.sub(r"//.*", "", text_of("include/pixmoor/*.h")).replace("automatic", "auto")
        bodies = dict(re.findall(r"enum class (\w+) : std::uint8_t \{(.*?)\}", library, re.DOTALL))
        headers = read_headers()
        for _, name, members, has_auto in headers.enums:
            if name != "pixmoor_lens":  # It has numbers of its own.
                body = bodies[RENAMED.get(pascal(name), pascal(name))]
                ours = ["Auto"] * has_auto + [headers.members[member] for member in members]
                self.assertEqual(ours, [pascal(member) for member in re.findall(r"\w+", body)])


if __name__ == "__main__":
    unittest.main()
