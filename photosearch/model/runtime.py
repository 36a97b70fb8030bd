from photosearch.model.openvino_encoders import has_bf16, openvino  # noqa: F401  # the module's former name
