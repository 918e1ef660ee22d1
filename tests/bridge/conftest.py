import asyncio

import pytest

from runtime_bridge import arun, run


def run_async(*arguments, **options):
    return asyncio.run(arun(*arguments, **options))


def run_in_a_loop(*arguments, **options):
    async def main():
        return run(*arguments, **options)

    return asyncio.run(main())


@pytest.fixture(params=[run, run_async, run_in_a_loop])
def drive(request):
    return request.param
