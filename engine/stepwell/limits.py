"""Every bound on what a file or a step may ask for. Whatever exceeds one is refused."""

FILE_BYTES = 8_000_000
NESTING = 200  # levels of a YAML document or of a value; a level of states takes two
ALIAS_NODES = 100_000  # nodes that a document's aliases may add
INCLUDE_DEPTH = 32  # also of parts within parts
MADE_STATES = 20_000  # states that tables and parts add to a machine
CHILD_DEPTH = 16
CHILD_MACHINES = 10_000  # invocations in a machine and all that it invokes

EXPRESSION_CHARACTERS = 10_000
EXPRESSION_DEPTH = 90  # with its definitions written out; a call takes two
EXPRESSION_NODES = 20_000  # likewise
LOOP_CLAUSES = 12  # in one comprehension
ACTION_DEPTH = 12  # `if` and `for` within each other
MACHINE_NODES = 200_000  # all of a machine's expressions together, less FREE_NODES for each
FREE_NODES = 40

# Sizes and work are weighed in one unit: a character weighs 1 and an item ITEM_WEIGHT.
ITEM_WEIGHT = 10
VALUE_WEIGHT = 10_000_000
STEP_WORK = 50_000_000
LENIENT_CHARACTERS = 500_000  # of a value in a `lenient` field; more is cut out of its middle
INTEGER_BITS = 4096

MICROSTEPS = 100_000  # eventless transitions and internal events in one step
TIMERS_AT_ONE_INSTANT = 20_000
TIMERS_IN_ONE_CALL = 250_000  # of `send` or `poll`; the next call goes on from there

PICTURE_LOAD = 6_500  # states, and two for each rank of states that an arrow spans
