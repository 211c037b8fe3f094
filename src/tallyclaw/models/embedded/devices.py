"""What llama.cpp computes on. It takes any GPU that its build can see, for as much of the model as fits."""

import shutil

_GPU_DRIVERS = ("nvidia-smi", "rocm-smi")


def where_it_runs() -> str:
    import xllamacpp

    if gpus := [each["description"] for each in xllamacpp.get_device_info() if each["type"].name.endswith("GPU")]:
        return f"on {' and '.join(gpus)}"
    if any(map(shutil.which, _GPU_DRIVERS)):
        return "on the CPU, though a GPU's driver is here (see docs/models.md)"
    return "on the CPU"
