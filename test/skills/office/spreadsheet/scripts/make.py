import csv
import sys

from openpyxl import Workbook
from openpyxl.utils import get_column_letter

from looks import embolden

source, target = sys.argv[1:]
with open(source, newline="", encoding="utf-8-sig") as file:
    heading, *rows = csv.reader(file)

book = Workbook()
sheet = book.active
sheet.append(heading)
for *labels, amount in rows:
    sheet.append([*labels, float(amount)])
column = get_column_letter(len(heading))
sheet.append(["Total", *[None] * (len(heading) - 2), f"=SUM({column}2:{column}{len(rows) + 1})"])
embolden(sheet[1])
book.save(target)
print(f"Wrote {len(rows)} rows to {target}")
