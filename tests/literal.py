"""Slow, literal versions of the rules, with cvxpy for every solver. They share no code with the package.

Each takes the ratios R and yields the weights that follow each period.
"""

import cvxpy as cp
import numpy as np
from scipy.optimize import brentq

TIGHT = {"solver": cp.CLARABEL, "tol_gap_abs": 1e-12, "tol_gap_rel": 1e-12, "tol_feas": 1e-12}


def uniform(R):
    return np.full(R.shape[1], 1 / R.shape[1])


def project(v):
    ordered = np.sort(v)[::-1]
    levels = (np.cumsum(ordered) - 1) / np.arange(1, len(v) + 1)
    return np.maximum(v - levels[ordered > levels][-1], 0)


def cen(v):
    return v - v.mean()


def soft(v, threshold):
    return np.sign(v) * np.maximum(np.abs(v) - threshold, 0)


def argmin(n, loss, cap=1.0):
    x = cp.Variable(n, nonneg=True)
    cp.Problem(cp.Minimize(loss(x)), [cp.sum(x) == 1, x <= cap]).solve(**TIGHT)
    return x.value / x.value.sum()


def best_constant(R, regulariser=lambda x: 0, cap=1.0):
    return argmin(R.shape[1], lambda x: regulariser(x) - cp.sum(cp.log(R @ x)), cap)


def ons(R, gamma):
    x = uniform(R)
    A = np.eye(R.shape[1]) / (2 * gamma**2)
    for r in R:
        g = r / (r @ x)
        A = A + np.outer(g, g)
        y = x + np.linalg.solve(A, g) / gamma
        root = np.linalg.cholesky(A).T
        x = argmin(len(x), lambda z, y=y, root=root: cp.sum_squares(root @ (z - y)))
        yield x


def ons_2006(R, delta=0.125, beta=1.0, eta=0.0):
    x = uniform(R)
    A = np.eye(R.shape[1])
    b = 0
    for r in R:
        g = r / (r @ x)
        A = A + np.outer(g, g)
        b = b + delta * (1 + 1 / beta) * g
        x = (1 - eta) * argmin(len(x), lambda z, A=A, b=b: cp.quad_form(z, A) / 2 - b @ z) + eta * uniform(R)
        yield x


def ogd(R, rate, ridge=0.0):
    x = uniform(R)
    for t, r in enumerate(R, 1):
        x = project(x + rate(t) * (r / (r @ x) - ridge * x))
        yield x


def eg(R, eta):
    x = uniform(R)
    for r in R:
        x = x * np.exp(eta * r / (r @ x))
        x = x / x.sum()
        yield x


def lazy_descent(R, eta):
    x = uniform(R)
    theta = 0
    for r in R:
        theta = theta + r / (r @ x)
        x = project(eta * theta)
        yield x


def leader(R, regulariser=lambda x: 0):
    for t in range(1, len(R) + 1):
        yield best_constant(R[:t], regulariser)


def hedge(R, eta):
    for wealth in R.cumprod(axis=0) ** eta:
        yield wealth / wealth.sum()


def soft_bayes(R):
    x = uniform(R)
    n = R.shape[1]
    for t, r in enumerate(R, 1):
        eta, following = (np.sqrt(np.log(n) / (2 * n * s)) for s in (t, t + 1))
        x = following / eta * ((1 - eta) * x + eta * x * r / (r @ x)) + (1 - following / eta) / n
        yield x


def log_barrier(R, horizon):
    x = uniform(R)
    root = np.sqrt(R.shape[1] * np.log(horizon))
    for r in R:
        dual = 1 / x - root / (np.sqrt(horizon) + root) * r / (r @ x)
        x = 1 / (dual + brentq(lambda nu, dual=dual: (1 / (dual + nu)).sum() - 1, 0, 1e3, xtol=1e-14))
        yield x


def best_so_far(R, window):
    for t in range(1, len(R) + 1):
        yield np.eye(R.shape[1])[R[max(t - window, 0) : t].prod(axis=0).argmax()]


def switching(R, gamma):
    x = uniform(R)
    for r in R:
        h = x * r / (x @ r)
        x = (1 - gamma) * h + gamma * (1 - h) / (len(x) - 1)
        yield x


def refitted(R, window, refit, fit):
    x = uniform(R)
    for t in range(1, len(R) + 1):
        if t >= window and (t - window) % refit == 0:
            x = fit(R[t - window : t])
        yield x


def mean_variance(R, aversion, cap):
    return argmin(
        R.shape[1],
        lambda x: 100 * (aversion / 2 * cp.quad_form(x, np.cov(R.T)) - (R - 1).mean(axis=0) @ x),
        cap,
    )


def inverse_vol(R):
    inverses = 1 / R.std(axis=0, ddof=1)
    return inverses / inverses.sum()


def ledoit_wolf(R):
    """As in the paper's section 3.2, which scikit-learn follows: S is divided by T."""
    T, n = R.shape
    X = R - R.mean(axis=0)
    S = X.T @ X / T
    target = np.trace(S) / n * np.eye(n)
    d2 = ((S - target) ** 2).sum()
    b2 = min(sum(((np.outer(x, x) - S) ** 2).sum() for x in X) / T**2, d2)
    return b2 / d2 * target + (1 - b2 / d2) * S


def min_variance(R, cap=1.0):
    S = ledoit_wolf(R)
    return argmin(R.shape[1], lambda x: cp.quad_form(x, cp.psd_wrap(S / S.max())), cap)


def risk_parity(R):
    """Each y_i in turn solves y_i (S y)_i = 1."""
    S = np.cov(R.T)
    y = uniform(R)
    for _ in range(500):
        for i in range(len(y)):
            others = S[i] @ y - S[i, i] * y[i]
            y[i] = (np.sqrt(others**2 + 4 * S[i, i]) - others) / (2 * S[i, i])
    return y / y.sum()


def momentum(R, top, skip):
    best = np.argsort(-R[: len(R) - skip].prod(axis=0), kind="stable")[:top]
    return np.isin(np.arange(R.shape[1]), best) / len(best)


def pamr(R, eps=0.5, variant=0, C=500, window=1):
    x = uniform(R)
    for t in range(1, len(R) + 1):
        r = R[max(t - window, 0) : t].mean(axis=0)
        loss = max(0, x @ r - eps)
        d = cen(r) @ cen(r)
        x = project(x - [loss / d, min(C, loss / d), loss / (d + 1 / (2 * C))][variant] * cen(r))
        yield x


def step_size(x, f, eps):
    return max(0, eps - x @ f) / (cen(f) @ cen(f))


def forecast(R, t, w, centre):
    prices = R.cumprod(axis=0) / R[0]
    return centre(prices[t - w : t], axis=0) / prices[t - 1] if t > w else R[t - 1]


def reversion(R, eps, w, centre, first=1):
    x = uniform(R)
    for t in range(1, len(R) + 1):
        if t >= first:
            f = forecast(R, t, w, centre)
            x = project(x + step_size(x, f, eps) * cen(f))
        yield x


def exponential_reversion(R, eps, alpha):
    x = uniform(R)
    f = 1
    for r in R:
        f = alpha + (1 - alpha) * f / r
        x = project(x + step_size(x, f, eps) * cen(f))
        yield x


def geometric_median(points, axis):
    y = np.median(points, axis=axis)
    for _ in range(200):
        distances = np.linalg.norm(points - y, axis=1)
        away = points[distances > 1e-15]
        near = 1 / distances[distances > 1e-15]
        share = min(1, (len(points) > len(away)) / np.linalg.norm(near @ (away - y)))
        last, y = y, (1 - share) * (near @ away) / near.sum() + share * y
        if np.abs(y - last).sum() <= 1e-9 * last.sum():
            break
    return y


def cwmr(R, variant, phi=2.0, eps=0.5):
    x = uniform(R)
    s = uniform(R) ** 2
    for r in R:
        m = s @ r / s.sum()
        V = s @ r**2
        e = eps - x @ r
        U = V - m * (s @ r)
        Z = U + phi**2 * V / 2
        terms = {
            "var": [2 * phi * V * U, 2 * phi * V * e + U, e - phi * V],
            "stdev": [Z**2 - phi**4 * V**2 / 4, 2 * e * Z, e**2 - phi**2 * V],
        }
        lam = max([0, *(root.real for root in np.roots(terms[variant]) if root.imag == 0)])
        x = project(x - lam * s * (r - m))
        y = (np.sqrt(lam**2 * phi**2 * V**2 + 4 * V) - lam * phi * V) / 2
        s = 1 / (1 / s + (2 * lam * phi * r**2 if variant == "var" else lam * phi * r**2 / y))
        s = s / s.sum() / len(s)
        yield x


def anticor(R, w):
    x = uniform(R)
    n = R.shape[1]
    for t, r in enumerate(R, 1):
        x = x * r / (x @ r)
        if t >= 2 * w:
            earlier, later = np.log(R[t - 2 * w : t - w]), np.log(R[t - w : t])
            C = np.corrcoef(earlier.T, later.T)[:n, n:]
            mu = later.mean(axis=0)
            own = np.maximum(-np.diag(C), 0)
            claims = np.where((mu[:, None] >= mu) & (C > 0), C + own[:, None] + own, 0)
            claims += np.diag(claims.sum(axis=1) == 0)
            x = x @ (claims / claims.sum(axis=1, keepdims=True))
        yield x


def rprt(R, theta=0.8, eps=50, w=5):
    x = uniform(R)
    f = 1
    for t, r in enumerate(R, 1):
        k = theta * r / (theta * r + f)
        f = k + (1 - k) * f / r
        x = project(x + step_size(x, f, eps) * forecast(R, t, w, np.mean) * cen(f))
        yield x


def ppt(R, eps):
    x = uniform(R)
    for t in range(1, len(R) + 1):
        f = cen(forecast(R, t, 5, np.max))
        x = project(x + eps * f / np.linalg.norm(f)) if np.linalg.norm(f) > 1e-12 else x
        yield x


def sspo(R, lam=0.5, gamma=0.01, eta=0.005, zeta=500):
    x = uniform(R)
    n = R.shape[1]
    k = lam / gamma
    inverse = np.linalg.inv(k * np.eye(n) + eta * np.ones((n, n)))
    for t in range(1, len(R) + 1):
        scores = 1 + 1.1 * np.log(forecast(R, t, 5, np.max))
        z = x
        rho = 0.0
        for _ in range(10_000):
            y = inverse @ (k * z + eta - rho + scores)
            z = soft(y, gamma)
            rho = rho + eta * (y.sum() - 1)
            if abs(y.sum() - 1) < 1e-4:
                break
        x = project(zeta * y)
        yield x


def tco(R, threshold, averaged=False):
    x = uniform(R)
    for t, r in enumerate(R, 1):
        h = x * r / (x @ r)
        f = forecast(R, t, 5, np.mean) if averaged else 1 / r
        x = project(h + soft(10 * cen(f / (h @ f)), threshold))
        yield x


def adahedge(R):
    """With each period's weights, Delta."""
    x = uniform(R)
    S = 0 * R[0]
    delta = 0.0
    n = R.shape[1]
    for r in R:
        z = r / (r @ x) - 1
        eta = np.log(n) / delta if delta else None
        before, after = (np.log(np.exp(eta * s).mean()) / eta if eta else s.max() for s in (S, S + z))
        S = S + z
        delta = delta + after - before
        x = np.exp(np.log(n) / delta * S) / np.exp(np.log(n) / delta * S).sum()
        yield x, delta


def waeg(R):
    experts = np.array([[uniform(R), *eg(R, eta)] for eta in np.linspace(0.01, 0.2, 20)])
    for t, wealth in enumerate(np.einsum("ktn,tn->tk", experts[:, :-1], R).cumprod(axis=0), 1):
        shares = wealth ** (1 / np.sqrt(t + 1))
        yield shares @ experts[:, t] / shares.sum()


def cw_ogd(R, H):
    x = uniform(R)
    for t, r in enumerate(R, 1):
        x = project(x + np.log(r) / (H * t))
        yield x


def olu(R, eta, cost):
    x = uniform(R)
    for r in R:
        g = r / (r @ x)
        h = x * r / (r @ x)
        x = argmin(
            len(x), lambda v, g=g, h=h: eta * (cost * cp.norm1(v - h) - g @ v) + cp.sum_squares(v - h) / 2
        )
        yield x


def aictr(R, eps):
    x = uniform(R)
    smooth = 1.0
    q = np.array([uniform(R)] * 3)
    growth = []
    for t, r in enumerate(R, 1):
        growth.append(q @ r)
        smooth = 0.5 + 0.5 * smooth / r
        trends = np.array([smooth, forecast(R, t, 5, np.mean), forecast(R, t, 5, np.max)])
        q = np.array([project(f) for f in trends])
        leader = np.min(growth[-5:], axis=0).round(12).argmax()
        f = cen(np.exp(-((q - q[leader]) ** 2).sum(axis=1) / 0.005) @ trends)
        x = project(x + eps * f / np.linalg.norm(f))
        yield x


def gwr(R, eps):
    x = uniform(R)
    p = R.cumprod(axis=0) / R[0]
    last = 1.0
    for t in range(1, len(R) + 1):
        recent = p[:t][::-1][:9].copy()
        h = np.exp(-(np.arange(1, len(recent) + 1) ** 2) / (2 * 2.8**2))
        A = h @ recent / h.sum()
        recent[0], last = last, A
        f = (A + h @ recent / h.sum()) / (2 * p[t - 1])
        if cen(f) @ cen(f) > 1e-20:
            x = project(x + max(eps - x @ f, 0) / (cen(f) @ cen(f)) * cen(f))
        yield x


def pattern_expert(R, k, pick):
    """`pick(windows, latest, t)` gives the positions of the windows that match."""
    for t in range(1, len(R) + 1):
        windows = np.array([R[s - k : s].ravel() for s in range(k, t)])
        chosen = pick(windows, R[t - k : t].ravel(), t) if t > k + 1 else []
        yield best_constant(R[k + np.array(chosen)]) if len(chosen) else uniform(R)


def within(radius):
    return lambda windows, latest, t: np.flatnonzero(np.linalg.norm(windows - latest, axis=1) <= radius)


def nearest(share):
    return lambda windows, latest, t: np.argsort(np.linalg.norm(windows - latest, axis=1))[: int(share * t)]


def correlated(rho):
    return lambda windows, latest, t: np.flatnonzero(np.corrcoef(latest, windows)[0, 1:] >= rho)


def mixture(R, members, richest=None):
    """`members` is experts x (periods + 1) x assets."""
    wealth = np.einsum("ktn,tn->tk", members[:, :-1], R).cumprod(axis=0)
    for t, held in enumerate(wealth, 1):
        if richest:
            held = held * (held >= np.sort(held)[-richest] * (1 - 1e-9))
        yield held @ members[:, t] / held.sum()
