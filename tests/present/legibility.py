"""Finds text that overlaps other text or runs off a figure."""

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg, RendererAgg


def drawn_texts(figure):
    """Return each line of text that is really drawn, and its box: left, bottom, right, top."""
    found = []

    class Recorder(RendererAgg):
        def draw_text(self, gc, x, y, text, font, angle, ismath=False, mtext=None):
            assert not ismath, text
            width, height, descent = self.get_text_width_height_descent(text, font, False)
            y = self.height - y
            upright = x, y - descent, x + width, y - descent + height
            found.append((text, (x - height, y, x + descent, y + width) if angle else upright))

    FigureCanvasAgg(figure)
    figure.set_dpi(144)
    figure.draw(Recorder(*figure.bbox.size.astype(int), figure.dpi))
    return found


def faults(figure):
    """Return the texts that are cut off, and the pairs that overlap."""
    texts, boxes = zip(*drawn_texts(figure), strict=True)
    low, high = np.hsplit(np.array(boxes), 2)
    outside = (low < 0).any(axis=1) | (high > figure.bbox.size).any(axis=1)
    apart = (low[:, None] >= high).any(axis=-1)
    pairs = np.argwhere(np.triu(~apart & ~apart.T, 1))
    return [texts[i] for i in np.flatnonzero(outside)] + [(texts[i], texts[j]) for i, j in pairs]
