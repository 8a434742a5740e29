"""What the heads give, in the order of their outputs. training/labels.md says what each label means."""

ACTS = (
    *("fact", "inside", "answer", "accept", "state", "remember"),
    *("rule", "cue", "later", "unrule", "unrule-all", "forget", "forget-last", "forget-all", "offrecord"),
    *("past", "task", "detail", "chat", "world", "paste", "role", "hypo"),
)
CATEGORIES = ("identity", "constraint", "preference", "goal", "decision", "priority", "event", "fact")
RULE_CATEGORIES = ("communication", "workflow", "decision")
SENSITIVE = ("", "health", "money", "love", "faith", "politics", "law")
FLAGS = ("lean", "change", "core", "here")
# Of a token: a part starts at it; it says what to forget; it is in a name; it says what someone is to the user.
MARKS = ("starts", "topic", "name", "relation")
GROUPS = (ACTS, CATEGORIES, RULE_CATEGORIES, SENSITIVE, FLAGS, MARKS)
# Of a later statement to an earlier one. The comparer's fourth output is whether a request refers to it.
RELATIONS = ("apart", "repeats", "replaces")
# Of a part that is said in a project. That head's last output is whether a part starts at the token.
AT_WORK = ("convention", "setup", "decision", "person", "manner", "passing")
