# Every setting, with its default. Your own file needs only the keys that you change.
# Later wins: these defaults, --config, MEMORY_GATEWAY_<SECTION>__<KEY> variables, flags.
# A list replaces the default list whole. A running gateway reads an edit within two seconds, and refuses a broken one;
# changes to server, storage, index, the embedding model, stop_words and log wait for the next start.

server:
  # The address and port to listen on.
  host: 127.0.0.1
  port: 8787
  # Names that clients may use in the Host header, besides localhost and IP addresses. "*" allows any, as does an
  # empty list where auth.keys is set.
  allowed_hosts: []
  # Web pages that may call the gateway from a browser, such as "http://localhost:3000".
  allowed_origins: []

auth:
  # App name to key, of 16 characters or more. With any, each request needs one, and each app's users are separate.
  # Better kept out of files: MEMORY_GATEWAY_AUTH__KEYS__SHOP. What was stored without keys belongs to the app "default".
  keys: {}
  # Listen beyond this machine with no keys. Whoever reaches the port can then use any user's memory.
  allow_keyless: false

log:
  # text, json, or auto: text at a terminal. No message text, user id or key is logged.
  format: auto
  # debug, info (a line for each request), warning or error. debug adds tracebacks, which can quote text.
  level: info

upstream:
  # The provider's base URL, as an OpenAI client takes it. With none, requests go to OpenAI, or to Anthropic for /v1/messages.
  url: null
  # That provider's key, if the gateway holds it. With none, each caller's own key goes on.
  # Better kept out of files: MEMORY_GATEWAY_UPSTREAM__API_KEY.
  api_key: null
  # Where the gateway holds the key, the paths besides the three chat APIs that clients may use it for.
  open_paths: [models, embeddings]
  # Other providers, by model name. The first whose `model`, a regular expression, matches the whole name is used.
  #   url:            its base URL
  #   litellm:        the litellm model that translates for a provider with an API of its own; {model} is the name asked for
  #   key_from:       the environment variable that holds its key
  #   context_window: as prompt.context_window, for this route
  # For example:
  #   - {model: "claude-.*", litellm: "anthropic/{model}", key_from: ANTHROPIC_API_KEY}
  #   - {model: "llama3.*", url: "http://127.0.0.1:11434/v1", context_window: 4096}
  routes: []
  # Seconds of silence from the provider before the gateway gives up on it.
  timeout: 600

storage:
  # Holds the database, the index and the admin key. With none, the system's place for application data.
  data_dir: null
  # postgresql://... in place of SQLite in the data dir.
  url: null

index:
  # A Qdrant server, such as http://localhost:6333, in place of embedded Qdrant in the data dir.
  url: null
  # That server's key, if it asks for one.
  api_key: null

embedding:
  # A model that fastembed lists, or a Hugging Face repository with a mean-pooled ONNX model.
  # Changing it rebuilds the index in the background.
  model: Xenova/all-MiniLM-L6-v2
  # The ONNX file inside that repository. Models that fastembed lists ignore it.
  file: onnx/model_quantized.onnx
  # The cosine similarity under which this model's texts count as unrelated. Each model has its own.
  floor: 0.2
  # What the model wants before a request, and before a stored text. With null, e5 and nomic models get their own.
  query_prefix: null
  passage_prefix: null
  # Whether the first text that is not English fetches a second encoder (470 MB, of which 125 are kept).
  # With false, all text is read as if it were English.
  other_languages: true

identity:
  # Where ids are read from; the first that is present wins. A name with a hyphen is a header, "/u/" is the
  # base URL /u/{user}/v1, and anything else is a dotted path in the body. Write header:NAME or body:PATH to be explicit.
  user_from:
    - X-User-Id
    - X-OpenWebUI-User-Id
    - x-sm-user-id
    - x-resource-id
    - x-litellm-end-user-id
    - x-litellm-customer-id
    - Helicone-User-Id
    - /u/
    - safety_identifier
    - user
    - metadata.user_id
  conversation_from:
    - X-Conversation-Id
    - X-OpenWebUI-Chat-Id
    - x-sm-conversation-id
    - x-thread-id
    - x-litellm-session-id
    - Helicone-Session-Id
    - x-claude-code-session-id
    - thread-id
    - session-id
    - conversation
  # The user of requests that name none (--user). With none, such requests are relayed without memory.
  default_user: null
  # A user's id, to the other ids that are the same person in the same app: {ana: [3f2c9a1e-...]}.
  aliases: {}
  # Whether the repository that a known client works in is the request's project.
  projects: true
  # The users' time zone, where a request has no X-Timezone.
  timezone: UTC

ranking:
  # 0 to 1: how far the topic outweighs importance. 0 ranks by importance alone, with no topic filter.
  relevance: 0.7
  # What makes a memory important. Only the proportions matter.
  weights:
    # How sure the gateway is of it.
    confidence: 0.50
    # How lately it was said.
    recency: 0.20
    # How often replies drew on it.
    usage: 0.15
    # Its category and its source, by the two tables below.
    category: 0.10
    source: 0.05
  # The age at which a memory's recency has fallen to a half.
  half_life_days: 30
  categories:
    priority: 1.0
    decision: 0.9
    constraint: 0.8
    goal: 0.7
    preference: 0.7
    identity: 0.7
    fact: 0.5
    insight: 0.5
    event: 0.4
    action: 0.4
  sources:
    auto_summary: 1.0
    standing_instruction: 1.0
    manual: 0.8
    extracted_from_chat: 0.6

recall:
  # How many memories are shown for their topic.
  memories: 5
  # One of `modes`, where a request has no X-Memory-Mode.
  mode: prompt_injection
  # Tokens added to a request. A token is 4 characters, or 1 in CJK scripts.
  budget: 1500
  # More tokens, for HISTORY DATA and for a list or a series of changes that is shown whole.
  history_budget: 2000
  # The most that X-Memory-Budget or a rule can ask for.
  max_budget: 16000
  # How many of the conversation's last messages are shown to a client that did not send them.
  recent_messages: 8
  # For how many hours an agent is shown what the user said to other agents.
  handover_hours: 6
  # Seconds that recall, and then recording, may each hold up a request. After that it goes on with what is ready.
  # In a burst it waits longer, while the turns ahead of it are being mined (up to 3 times as long) or stored.
  timeout: 2.0

# What each retrieval mode shows, beside what a search finds.
#   always:            memories shown whatever the topic: the most important of each category, up to this many
#   always_budget:     tokens for those that are off topic and were mined. What the API set is not held to it
#   leaves_out:        categories of memory that are not shown
#   instructions:      categories of instruction that are shown
#   last_conversation: how many of the closing messages of the user's previous conversation are shown
modes:
  prompt_injection:
    always: {priority: 10, constraint: 10}
    always_budget: 100
    leaves_out: [insight]
    instructions: [communication, workflow, decision, security]
    last_conversation: 0
  semantic:
    always: {}
    always_budget: 0
    leaves_out: []
    instructions: [communication, workflow, decision, security]
    last_conversation: 0
  session_recovery:
    always: {priority: 10, constraint: 10, decision: 3, goal: 3, action: 3}
    always_budget: 600
    leaves_out: []
    instructions: [communication, workflow, decision, security]
    last_conversation: 10
  agent:
    always: {priority: 5, constraint: 10, decision: 5, goal: 3, preference: 3}
    always_budget: 800
    leaves_out: []
    instructions: [workflow, decision, security]
    last_conversation: 0

prompt:
  # Where the block goes: system (the system message), user (the human message, for models with no system role), or auto.
  # auto is system until there is a prompt cache to protect, and from then on only appends.
  placement: auto
  # Tokens that may be appended to one conversation. Then the block is built anew, at the cost of the cache.
  max_added: 12000
  # A small model's window, in tokens. Additions stay under a quarter of it, and messages that overflow it count as not sent.
  context_window: null

second_pass:
  # How many rounds the model may spend on the gateway's own tools (memory search, activity statistics) before it
  # must reply. 0 offers none. The client never sees those calls.
  rounds: 0

# What differs by agent, under its X-Agent-Id. Each may set guidelines (added to those in wording.yaml),
# recent_messages, budget and history_budget. For example:
#   Tony: {guidelines: [Be brisk.], recent_messages: 20, budget: 2500}
personas: {}

instructions:
  # Whether users can give standing instructions and orders in chat.
  learn: true

mining:
  # 0 to 1: how sure the local miner must be that a statement is worth keeping.
  threshold: 0.4
  # A language model that reviews what was mined locally. It costs tokens. One of:
  #   upstream           the provider, model and key that served the turn
  #   upstream/NAME      the same provider and key, with a cheaper model
  #   a litellm model    such as ollama_chat/qwen3:4b. Its key comes from the provider's usual variable
  model: null
  # A litellm model's base URL, if it is not the provider's own.
  api_base: null
  # Whether imports and `remine` go to that model too.
  imports: false
  # A conversation is reviewed once it has been quiet for this long, or has 12 new turns.
  quiet_seconds: 60
  # Seconds that one call may take.
  timeout: 600
  # Once this many tokens are spent in a day (UTC), mining is local until the next: in all, and for one user.
  daily_tokens: 5000000
  daily_tokens_per_user: 500000

working_memory:
  # The fields to keep up to date. "Status: failing" in a message sets one. An empty list turns working memory off.
  template: [Task, Task ID, Project, Goal, Status, Blocker, Blockers, Next step, Next steps, Owner, Deadline]
  # Whether each conversation has its own, or a user's conversations share one: conversation or user.
  per: conversation

conversations:
  # Whether a conversation gets a title from its first message.
  titles: true

privacy:
  # What a user says of health, money, sex and relationships, faith, politics or the law.
  # relevant: shown only to a request that it bears on. never: not kept as a memory, and not quoted.
  sensitive: relevant

# Pruning is for good, and runs at start and then hourly. With none of these set, all is kept.
# Only deleted_days ever drops an instruction, or a memory that was set through the API.
retention:
  # Messages older than this many days.
  message_days: null
  # Mined memories that were last said this many days ago.
  memory_days: null
  # Mined memories that no reply has drawn on, and that were last said this many days ago. Constraints and priorities stay.
  unused_memory_days: null
  # A user's mined memories beyond this count: first those no longer current, then the least used, then the oldest.
  max_memories: null
  # What was deleted through the API, or forgotten or withdrawn from chat, this many days ago. Until then it can be undone.
  deleted_days: null

# null is no limit. Each serving process counts requests for itself.
limits:
  # For each user, and for each app. Past it a request gets a 429 with Retry-After, and nothing goes to the provider.
  requests_per_minute: null
  app_requests_per_minute: null
  # Bytes of stored text, for each user and for each app. Past it a chat still recalls, but is not stored.
  stored_bytes: null
  app_stored_bytes: null
  # Requests that are open at one time. Past it a chat is relayed without memory.
  open_requests: 2000

traces:
  # How long each request's trace is kept, and how many are, over all users. A count of 0 keeps none.
  days: 7
  count: 20000

# A rule applies when all of its `match` holds. Every rule that applies does so, in order.
#   match: header (a map by name), model, system, user (the newest user message, as sent), schema (the response
#          format's name). Each is a regular expression, searched for anywhere in the text.
#   set:   memory (on, read-only, write-only, off), mode, budget, scope, placement.
# A request's own headers win over `set`, but they cannot turn on what a rule turned off. For example:
#   - {match: {model: "-mini$", system: You route tickets}, set: {memory: "off"}}
# The housekeeping calls of known clients are in clients.yaml.
rules: []
