"""The strategies. A new one is a file, and its class in `CLASSES`."""

from portfolio.strategies.allocators.inverse_vol import InverseVol
from portfolio.strategies.allocators.kelly import Kelly
from portfolio.strategies.allocators.markowitz import Markowitz
from portfolio.strategies.allocators.min_variance import MinVariance
from portfolio.strategies.allocators.momentum import Momentum
from portfolio.strategies.allocators.risk_parity import RiskParity
from portfolio.strategies.base import Strategy
from portfolio.strategies.baselines.fixed import BAH, CRP
from portfolio.strategies.baselines.hindsight import BCRP, BestStock
from portfolio.strategies.combined.floor import Floor
from portfolio.strategies.combined.guard import Guard
from portfolio.strategies.combined.mix import Mix
from portfolio.strategies.combined.vol_target import VolTarget
from portfolio.strategies.convex.adahedge import AdaHedge
from portfolio.strategies.convex.by_state import ByState
from portfolio.strategies.convex.cw_ogd import CWOGD
from portfolio.strategies.convex.eg import EG
from portfolio.strategies.convex.hedge import Hedge
from portfolio.strategies.convex.lb_omd import LBOMD
from portfolio.strategies.convex.leader import FTL, FTRL
from portfolio.strategies.convex.ogd import OGD
from portfolio.strategies.convex.olu import OLU
from portfolio.strategies.convex.omd import OMD
from portfolio.strategies.convex.ons import ONS
from portfolio.strategies.convex.ons_2006 import ONS2006
from portfolio.strategies.convex.soft_bayes import SoftBayes
from portfolio.strategies.convex.universal import UP
from portfolio.strategies.convex.waeg import WAEG
from portfolio.strategies.patterns.bk import BK
from portfolio.strategies.patterns.bnn import BNN
from portfolio.strategies.patterns.corn import CORN
from portfolio.strategies.registry import REGISTRY
from portfolio.strategies.reversion.aictr import AICTR
from portfolio.strategies.reversion.anticor import Anticor
from portfolio.strategies.reversion.cwmr import CWMR
from portfolio.strategies.reversion.gwr import GWR
from portfolio.strategies.reversion.olmar import OLMAR
from portfolio.strategies.reversion.pamr import PAMR, WMAMR
from portfolio.strategies.reversion.ppt import PPT
from portfolio.strategies.reversion.rmr import RMR
from portfolio.strategies.reversion.rprt import RPRT
from portfolio.strategies.reversion.sspo import SSPO
from portfolio.strategies.reversion.tco import TCO
from portfolio.strategies.winners.best_so_far import BestSoFar
from portfolio.strategies.winners.switching import Switching

CLASSES: tuple[type[Strategy], ...] = (
    *(ONS, ONS2006, OGD, EG, FTRL, OMD, FTL, Hedge, UP, SoftBayes, LBOMD),
    *(AdaHedge, ByState, WAEG, CWOGD, OLU),
    *(CRP, BAH, BestStock, BCRP),
    *(BestSoFar, Switching),
    *(Mix, Guard, Floor, VolTarget),
    *(Markowitz, Kelly, InverseVol, MinVariance, RiskParity, Momentum),
    *(PAMR, WMAMR, OLMAR, RMR, CWMR, Anticor, RPRT, PPT, SSPO, TCO, AICTR, GWR),
    *(BK, BNN, CORN),
)
REGISTRY.update({strategy.key: strategy for strategy in CLASSES})
