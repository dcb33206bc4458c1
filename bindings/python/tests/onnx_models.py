"""Small ONNX models for the tests of the network stage."""

import numpy
import onnx
from onnx import TensorProto, helper, numpy_helper
from onnxruntime import quantization

SHAPE = (1, 3, 48, 64)


def described(name, dtype="float32", shape=None):
    return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(numpy.dtype(dtype)), shape)


def save(path, nodes, inputs, outputs, **constants):
    weights = [numpy_helper.from_array(numpy.asarray(value), name) for name, value in constants.items()]
    graph = helper.make_graph(nodes, "test", inputs, outputs, weights)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), path)
    return path


def echo(path, shape=SHAPE, dtype="float32", name="y"):
    """Gives back its input."""
    nodes = [helper.make_node("Identity", ["x"], [name])]
    return save(path, nodes, [described("x", dtype, shape)], [described(name, dtype, shape)])


def classifier(path, dtype="float32"):
    """A convolution and a mean, which give 8 scores."""
    weights = numpy.random.default_rng(1).uniform(-0.1, 0.2, (8, 3, 3, 3)).astype(dtype)
    nodes = [
        helper.make_node("Conv", ["x", "weights"], ["features"]),
        helper.make_node("GlobalAveragePool", ["features"], ["scores"]),
    ]
    outputs = [described("scores", dtype, (1, 8, 1, 1))]
    return save(path, nodes, [described("x", dtype, SHAPE)], outputs, weights=weights)


def quantised(path, source, samples):
    """The model with INT8 weights and activations."""
    feeds = iter({"x": sample} for sample in samples)

    class Reader(quantization.CalibrationDataReader):
        def get_next(self):
            return next(feeds, None)

    quantization.quantize_static(source, path, Reader())
    assert any(weight.data_type == TensorProto.INT8 for weight in onnx.load(path).graph.initializer)
    return path


def unusual_outputs(path):
    """Gives what JSON and arrays could get wrong: a scalar, a large integer, no values, and infinity."""
    nodes = [
        helper.make_node("ReduceMax", ["x"], ["top"], keepdims=0),
        helper.make_node("Div", ["top", "zero"], ['in"finite']),
        helper.make_node("Greater", ["top", "zero"], ["lit"]),
        helper.make_node("Identity", ["count"], ["large"]),
        helper.make_node("Identity", ["nothing"], ["boxes"]),
    ]
    outputs = [
        described('in"finite'),
        described("lit", "bool"),
        described("large", "int64"),
        described("boxes"),
    ]
    constants = {"zero": numpy.float32(0), "count": [2**60 + 1], "nothing": numpy.zeros((0, 4), "float32")}
    return save(path, nodes, [described("x", shape=SHAPE)], outputs, **constants)


def _by_contrast(path, last_node, **constants):
    """`count` is 0 for the blank picture of the first run, and huge for any other."""
    nodes = [
        helper.make_node("ReduceMax", ["x"], ["high"], keepdims=0),
        helper.make_node("ReduceMin", ["x"], ["low"], keepdims=0),
        helper.make_node("Sub", ["high", "low"], ["contrast"]),
        helper.make_node("Mul", ["contrast", "huge"], ["scaled"]),
        helper.make_node("Cast", ["scaled"], ["count"], to=TensorProto.INT64),
        last_node,
    ]
    return save(
        path, nodes, [described("x", shape=SHAPE)], [described("y")], huge=numpy.float32(1e17), **constants
    )


def endless(path):
    """Never finishes a real frame."""
    body = helper.make_graph(
        [helper.make_node("Identity", ["go"], ["again"]), helper.make_node("Neg", ["a"], ["b"])],
        "body",
        [described("i", "int64", ()), described("go", "bool", ()), described("a", shape=())],
        [described("again", "bool", ()), described("b", shape=())],
    )
    return _by_contrast(path, helper.make_node("Loop", ["count", "yes", "high"], ["y"], body=body), yes=True)


def failing(path):
    """Fails on a real frame."""
    return _by_contrast(
        path, helper.make_node("Gather", ["list", "count"], ["y"]), list=numpy.ones(1, "float32")
    )


def two_inputs(path):
    inputs = [described("x", shape=SHAPE), described("other", shape=SHAPE)]
    return save(path, [helper.make_node("Add", ["x", "other"], ["y"])], inputs, [described("y")])


def text_output(path):
    nodes = [helper.make_node("Cast", ["x"], ["y"], to=TensorProto.STRING)]
    return save(path, nodes, [described("x", shape=SHAPE)], [described("y", "object")])
