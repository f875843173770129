"""Every public name."""

from engines.errors import InputError
from engines.ledgers.ledger import Ledger
from engines.mixed import Mixed
from engines.models.model import ByItem, ByUser, Model
from engines.models.refitted import Refitted
from engines.models.river import from_river
from engines.models.surprise import from_surprise
from engines.policies import POLICIES, register
from engines.policy import ModelPolicy, Policy
from engines.risk.engine import RiskEngine
from engines.risk.event import EventRisk
from engines.risk.listing import ScoringRisk
from engines.settings import Settings
from engines.store.scale import Scale
from engines.trust.engine import TrustEngine
from engines.trust.event import EventTrust
from principals.behaviour import Trader
from principals.clock import Phase
from principals.invariants import check_invariants
from principals.principal import Principal
from principals.progress import reporting_to
from principals.queries.decisions import Decision
from principals.queries.explanation import Explanation
from principals.queries.step import Step
from principals.simulation import Simulation
from principals.stream import Stream
from scenarios.attacks.attack import Attack
from scenarios.attacks.fake_user import FakeUser
from scenarios.attacks.profiles import attack_profile
from scenarios.data.description import describe
from scenarios.data.labels import read_labels
from scenarios.data.ratings import read_ratings
from scenarios.data.synthetic import SyntheticCommunity
from scenarios.data.trust import read_trust
from scenarios.detectors.detection import flagged_users
from scenarios.detectors.detector import Detector
from scenarios.evaluation.ranking import evaluate_ranking
from scenarios.evaluation.ratings import Score, evaluate
from scenarios.evaluation.splits import folds, split
from scenarios.framework.eigentrust import EigenTrust
from scenarios.framework.lab import Lab
from scenarios.framework.loading import load_scenario
from scenarios.framework.priors import MoleTrust, StatedTrust, shuffled
from scenarios.framework.scenario import Scenario
from scenarios.framework.twins import run_twins
from scenarios.market.behaviours import behaviour
from scenarios.measures.experts import experts
from scenarios.measures.exposure import Measuring
from scenarios.runs.charts import Chart, accuracy_charts, over_time
from scenarios.runs.folders import open_run
from scenarios.runs.result import Result
from scenarios.sweeps.cluster import crew_at
from trustsim.running import run, save, sweep
from trustsim.views.figures import save_figures
from trustsim.views.notebook import show_in_notebooks
from trustsim.views.web.files import save_web

show_in_notebooks()

__all__ = [
    "POLICIES",
    "Attack",
    "ByItem",
    "ByUser",
    "Chart",
    "Decision",
    "Detector",
    "EigenTrust",
    "EventRisk",
    "EventTrust",
    "Explanation",
    "FakeUser",
    "InputError",
    "Lab",
    "Ledger",
    "Measuring",
    "Mixed",
    "Model",
    "ModelPolicy",
    "MoleTrust",
    "Phase",
    "Policy",
    "Principal",
    "Refitted",
    "Result",
    "RiskEngine",
    "Scale",
    "Scenario",
    "Score",
    "ScoringRisk",
    "Settings",
    "Simulation",
    "StatedTrust",
    "Step",
    "Stream",
    "SyntheticCommunity",
    "Trader",
    "TrustEngine",
    "accuracy_charts",
    "attack_profile",
    "behaviour",
    "check_invariants",
    "crew_at",
    "describe",
    "evaluate",
    "evaluate_ranking",
    "experts",
    "flagged_users",
    "folds",
    "from_river",
    "from_surprise",
    "load_scenario",
    "open_run",
    "over_time",
    "read_labels",
    "read_ratings",
    "read_trust",
    "register",
    "reporting_to",
    "run",
    "run_twins",
    "save",
    "save_figures",
    "save_web",
    "shuffled",
    "split",
    "sweep",
]
