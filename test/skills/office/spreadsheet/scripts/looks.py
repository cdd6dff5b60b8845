from openpyxl.styles import Font


def embolden(cells):
    for cell in cells:
        cell.font = Font(bold=True)
