"""Block capitals, so large and so placed that a title can be read whole in 80 columns."""

from PIL.ImageDraw import ImageDraw

from console.mythril.sandbox.world import HEIGHT, WIDTH

# The picture's pixels in one half block, at that size.
ACROSS, DOWN = WIDTH / 56, HEIGHT / 34
_LETTERS = {
    "A": ".#. #.# ### #.# #.#",
    "B": "##. #.# ##. #.# ##.",
    "E": "### #.. ##. #.. ###",
    "G": ".### #... #.## #..# .###",
    "H": "#.# #.# ### #.# #.#",
    "I": "# # # # #",
    "J": "..# ..# ..# #.# .#.",
    "M": "#...# ##.## #.#.# #...# #...#",
    "N": "#..# ##.# #.## #..# #..#",
    "O": "### #.# #.# #.# ###",
    "P": "### #.# ### #.. #..",
    "R": "##. #.# ##. #.# #.#",
    "S": "### #.. ### ..# ###",
    "T": "### .#. .#. .#. .#.",
}


def write_large(pen: ImageDraw, x: int, y: int, word: str, colour: str) -> None:
    left, top = round(x / ACROSS), round(y / DOWN)
    for letter in word.upper():
        rows = _LETTERS[letter].split()
        for row, cells in enumerate(rows, top):
            for column in (at for at, cell in enumerate(cells, left) if cell == "#"):
                x0, y0 = round(column * ACROSS), round(row * DOWN)
                x1, y1 = round((column + 1) * ACROSS), round((row + 1) * DOWN)
                pen.rectangle((x0, y0, x1 - 1, y1 - 1), colour)
        left += len(rows[0]) + 1
