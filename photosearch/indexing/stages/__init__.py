"""The stages of indexing, in the order that they run. `index`, the daemon, `status` and `forget` use this list."""

from photosearch.indexing.stage import Stage
from photosearch.indexing.stages.embedding import EmbeddingStage
from photosearch.indexing.stages.faces import FaceStage
from photosearch.indexing.stages.metadata import MetadataStage
from photosearch.indexing.stages.tags import TagStage
from photosearch.indexing.stages.text import TextStage

STAGES: list[Stage] = [EmbeddingStage(), TagStage(), MetadataStage(), FaceStage(), TextStage()]
