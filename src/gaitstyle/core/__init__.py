"""The data types, conventions and checks that every other part shares.

Importing it loads NumPy alone. Users meet its types and errors as ``gaitstyle.Cycle`` and so on.
"""

from gaitstyle.core.body.check import check_body
from gaitstyle.core.body.postures import body_size
from gaitstyle.core.camera import camera_matrix, project
from gaitstyle.core.checks import (
    as_floats,
    as_generator,
    as_seed,
    check_choice,
    check_count,
    check_image_size,
    check_number,
    check_positive,
    check_share,
)
from gaitstyle.core.chunking import chunk_size, chunks
from gaitstyle.core.cycle import USUAL_STRIDE_TIME, Cycle, cycles_html
from gaitstyle.core.errors import GaitError, InputError, NoGaitError, ReadError, SkeletonError
from gaitstyle.core.estimate import COVERAGE, Estimate, central_interval
from gaitstyle.core.evidence import ClipEvidence, joint_precision, rows_by_joint
from gaitstyle.core.files import replacing
from gaitstyle.core.fourier import fourier_basis, fourier_coefficients, fourier_series, resample
from gaitstyle.core.gate import (
    Batch,
    as_cycle,
    as_cycles,
    as_samples,
    like_rows,
    stack_cycles,
    take,
)
from gaitstyle.core.labels import as_classes, as_numbers, as_views, as_weights, column, one_each
from gaitstyle.core.measures import Measures
from gaitstyle.core.medians import running_median
from gaitstyle.core.parallel import parallel_map, thread_map, thread_stream
from gaitstyle.core.people import (
    knows_people,
    number_people,
    person_folds,
    person_ids,
    resample_people,
)
from gaitstyle.core.phases import describe_stretch, stretches
from gaitstyle.core.pipelines import Unwrapped, unwrap
from gaitstyle.core.prose import count, some
from gaitstyle.core.recording import Recording
from gaitstyle.core.saving import Saveable, from_saved_form, saved_form
from gaitstyle.core.skeleton import (
    AXES,
    DAVIS_GAO_JOINTS,
    FOOT_JOINTS,
    JOINTS,
    all_joints,
    bones,
    opposite,
)
from gaitstyle.core.spelling import (
    as_text,
    fold,
    id_key,
    join_words,
    match_ids,
    split_words,
    usual_spellings,
)
from gaitstyle.core.threads import one_blas_thread
from gaitstyle.core.types import (
    Bools,
    CyclesLike,
    Floats,
    Ints,
    Labels,
    Samples,
    Seed,
    StudyLike,
    Unit,
    Views,
)
from gaitstyle.core.views import stack_views, with_far_arm

__all__ = [
    "AXES",
    "COVERAGE",
    "DAVIS_GAO_JOINTS",
    "FOOT_JOINTS",
    "JOINTS",
    "USUAL_STRIDE_TIME",
    "Batch",
    "Bools",
    "ClipEvidence",
    "Cycle",
    "CyclesLike",
    "Estimate",
    "Floats",
    "GaitError",
    "InputError",
    "Ints",
    "Labels",
    "Measures",
    "NoGaitError",
    "ReadError",
    "Recording",
    "Samples",
    "Saveable",
    "Seed",
    "SkeletonError",
    "StudyLike",
    "Unit",
    "Unwrapped",
    "Views",
    "all_joints",
    "as_classes",
    "as_cycle",
    "as_cycles",
    "as_floats",
    "as_generator",
    "as_numbers",
    "as_samples",
    "as_seed",
    "as_text",
    "as_views",
    "as_weights",
    "body_size",
    "bones",
    "camera_matrix",
    "central_interval",
    "check_body",
    "check_choice",
    "check_count",
    "check_image_size",
    "check_number",
    "check_positive",
    "check_share",
    "chunk_size",
    "chunks",
    "column",
    "count",
    "cycles_html",
    "describe_stretch",
    "fold",
    "fourier_basis",
    "fourier_coefficients",
    "fourier_series",
    "from_saved_form",
    "id_key",
    "join_words",
    "joint_precision",
    "knows_people",
    "like_rows",
    "match_ids",
    "number_people",
    "one_blas_thread",
    "one_each",
    "opposite",
    "parallel_map",
    "person_folds",
    "person_ids",
    "project",
    "replacing",
    "resample",
    "resample_people",
    "rows_by_joint",
    "running_median",
    "saved_form",
    "some",
    "split_words",
    "stack_cycles",
    "stack_views",
    "stretches",
    "take",
    "thread_map",
    "thread_stream",
    "unwrap",
    "usual_spellings",
    "with_far_arm",
]
