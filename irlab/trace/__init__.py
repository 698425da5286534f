"""Steps and traces: plain data on what a pass asked, what it was answered and what it changed."""

from irlab.trace.explanation import Divergence, Explanation
from irlab.trace.panels import FACTS_SHOWN, ITEMS_SHOWN, Derivation, Items, Marks, Panel, Strips, Table
from irlab.trace.recorder import Recorder, listing_of, spell_fact
from irlab.trace.steps import Change, Listing, Recording, Step, counted, first_few
