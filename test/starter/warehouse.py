"""An MCP server as people first write one: FastMCP, type hints, and no annotations."""

from pathlib import Path

from fastmcp import FastMCP

server = FastMCP("warehouse")


@server.tool
def shelves(sku: str) -> list[dict]:
    """Lists the shelves that hold a product."""
    if sku != "KB-101":
        raise ValueError(f"There is no product {sku}.")
    return [{"shelf": "A3", "units": 100}, {"shelf": "北区-7", "units": 42}]


@server.tool
def reserve(sku: str, units: int) -> str:
    """Reserves units of a product."""
    with Path("reserved.txt").open("a") as log:
        log.write(f"{sku} {units}\n")
    return f"Reserved {units} of {sku}."


server.run(show_banner=False)
