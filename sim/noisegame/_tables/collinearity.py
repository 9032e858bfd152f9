"""Find which columns add something to a regression, one at a time."""

import numpy as np

from noisegame._common import check_size
from noisegame._tables.column import Categories
from noisegame._tables.expressions import Numbers
from noisegame._tables.wording import listed, shown

MOST_COEFFICIENTS = 200  # a first model should be readable
_DEPENDENT = 1e-7  # a column's length outside the span of the others, as a share


class Span:
    """The features so far as X = QR, grown a column at a time by Gram-Schmidt."""

    def __init__(self, answers: Numbers) -> None:
        people = len(answers)
        self.most = min(MOST_COEFFICIENTS, max(3, people // 2), people - 1)
        self.basis = np.full((1, people), people**-0.5)  # Q', starting from the intercept
        self.root = np.ones((1, 1))  # R, for columns of unit length
        self.owners = ["the intercept"]
        self.residuals = answers - answers.mean()
        self.spread = np.linalg.norm(self.residuals)

    def add(self, name: str, value: Numbers | Categories) -> str | None:
        """Take a column in, or return why it cannot be."""
        width = len(value.levels) - 1 if isinstance(value, Categories) else 1
        if len(self.owners) + width > self.most:
            return f"no room: a first model of these people has at most {self.most} coefficients"
        check_size(len(self.residuals), len(self.owners) + width)
        if isinstance(value, Categories):
            block = (value.codes == np.arange(1, width + 1)[:, None]).astype(float)
        else:
            block = value[None]
        block = block / np.linalg.norm(block, axis=1, keepdims=True)
        inside = self.basis @ block.T
        outside = block - inside.T @ self.basis
        outside -= (outside @ self.basis.T) @ self.basis  # a second pass removes rounding error
        basis, root = np.linalg.qr(outside.T)
        _, sizes, directions = np.linalg.svd(root)
        if sizes[-1] < _DEPENDENT:
            weights = np.abs(np.linalg.solve(self.root, inside @ directions[-1]))
            partners = (self.owners[i] for i in np.flatnonzero(weights > 1e-6))
            return f"collinear with {listed(list(dict.fromkeys(partners)))}"
        residuals = self.residuals - basis @ (basis.T @ self.residuals)
        if np.linalg.norm(residuals) < _DEPENDENT * self.spread:
            return "with it the answer is fitted exactly, which leaves no variance to study"
        self.root = np.block([[self.root, inside], [np.zeros(inside.T.shape), root]])
        self.basis = np.vstack([self.basis, basis.T])
        self.owners += [shown(name)] * width
        self.residuals = residuals
        return None
