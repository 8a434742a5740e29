"""What was forgotten or withdrawn from chat."""

from gateway.domain.removals import Removal
from gateway.storage.table import Table

REMOVALS = Table("removals", Removal)
