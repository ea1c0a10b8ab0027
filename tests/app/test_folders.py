import pytest

from canon.app.folders import check_upload_size
from canon.core.errors import ContractError


@pytest.mark.parametrize(("limit", "shown"), [(3000, "3,000 bytes"), (2**28, "256 MB"), (2**31, "2,048 MB")])
def test_the_limit_on_an_upload_is_given_in_plain_figures(monkeypatch, limit, shown):
    monkeypatch.setenv("CANON_MAX_UPLOAD_BYTES", str(limit))
    check_upload_size(limit)
    with pytest.raises(ContractError, match=f"limit of {shown} "):
        check_upload_size(limit + 1)
