from pathlib import Path

import pytest
from support import Folder


@pytest.fixture
def anyio_backend() -> str:
    return "asyncio"


@pytest.fixture
def library(tmp_path: Path) -> Folder:
    """Three released skills."""
    library = Folder(tmp_path / "library")
    library.add("refund@1.0.0", next_skills=["coupon"], priority=1)
    library.add("parcel@1.0.0")
    library.add("coupon@1.0.0")
    library.run("init")
    return library
