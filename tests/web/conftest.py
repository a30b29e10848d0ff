import pytest

import browsers


@pytest.fixture(scope="module", params=[browsers.chromium, browsers.firefox])
def tab(request):
    with request.param() as opened:
        yield opened
