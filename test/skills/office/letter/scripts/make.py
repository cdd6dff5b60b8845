import sys
from pathlib import Path

from docx import Document

document = Document()
closing = (Path(__file__).parent.parent / "assets" / "closing.txt").read_text()
for paragraph in [*sys.stdin.read().splitlines(), closing.strip()]:
    document.add_paragraph(paragraph)
document.save(sys.argv[1])
