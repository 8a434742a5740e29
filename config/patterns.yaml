# How text is read. Regular expressions are Python's.

# What apps put around a person's words in a user message. Turns, matching, search and mining use what is left.
# These apply to every request. What only one client sends is in clients.yaml.
wrappers:
  # A message that starts with `starts` is a template: the person's words follow its last `ends`.
  templates:
    - {starts: "### Task:", ends: "</context>"}
  # Elements that are removed, with all that is in them.
  app_tags:
    - system-reminder
    - context
    - attached_files
    - documents
    - document
    - environment_context
    - environment_details
    - user_instructions
    - additional_data
    - turn_aborted
    - ide_opened_file
    - ide_selection
    - command-message
    - command-name
    - local-command-stdout
    - local-command-caveat
    - tool_response
    - tool_result
    - CONVERSATION HISTORY
  # Where one of these is present, it holds the person's words and the rest is the app's.
  human_tags: [user_query, user_message]
  # A message, or a text part of one, that starts like this was written by a program.
  machine_text:
    - 'Here is a summary of the conversation to date'
    - 'This session is being continued from a previous conversation'
    - 'For context, here is the conversation so far'
    - '# AGENTS\.md instructions'
    - 'Validation feedback:'
    - '\d+ validation errors?:'
    - 'This is file \S+:'
    - '\[Request interrupted by user'
  # A user message right after a tool's result is the tool's too, unless the result starts like this.
  final_results:
    - 'Final result processed'
    - 'Output tool not used'
    - '\[Request interrupted by user'
    - '(?i)(?:[\w ]{0,30} )?(?:aborted|cancell?ed|interrupted|rejected) by (?:the )?user[\w .]{0,30}$'
  # Elements that clients add to a reply, or drop from it, before they send it back.
  reply_tags: [think, thinking, details]

# What an agent's tool does, by the words of its name (create_document and createDocument are "create document").
# The first of these that matches decides. Other tools leave no memory.
tools:
  # File readers, shells and scratch work. Nothing is mined from a turn's reply once one of these has run.
  ignored: '\b(read|cat|view|open|grep|glob|ls|dir|bash|shell|sh|terminal|exec|execute|run|command|cmd|python|code|patch|todo|todos|replace|multi edit|files? search|(search|find|list|get|load|edit) (\w+ )?(files?|directory|codebase))\b|^edit$'
  # What the reply takes from these is kept as findings.
  searching: '\b(search|lookup|look up|query|retrieve|retriever|research|find|browse|pesquisar|buscar)\b'
  # A call that succeeds is kept as an action.
  changing: '^(?!get|check|is |list)(\w+ ){0,3}?(create|add|update|edit|set|delete|remove|send|post|publish|book|schedule|reschedule|cancel|order|pay|transfer|refund|save|write|upload|move|rename|merge|deploy|close|assign|invite|share|submit|archive|approve|reserve|insert|criar|enviar|agendar|cancelar|atualizar|apagar)\b'
  # These two come before the others. Writing a file and an agent's own lists and helpers are no actions.
  scratch: '^(write|edit|multi edit|apply patch|(\w+ )?(write|create|save|edit|update|delete|move|rename|insert|replace) (to |in )?(\w+ )?(files?|directory|folder)|notebook edit|update plan|todo \w+|task (create|update|stop)|send message to user.*|(close|spawn) agent|(create|update) goal)$'
  # In a project, a shell command that failed is kept with the one that then worked.
  shell: '^(bash|shell|local shell|sh|powershell|exec|terminal|(exec|execute|run|shell) (\w+ )?(command|cmd))$'
  # Commands that only look around, and so establish nothing.
  looking: '(cd|ls|ll|dir|cat|head|tail|less|sed|awk|grep|rg|find|fd|tree|pwd|echo|printf|wc|which|type|command|stat|file|diff|test|\[|true|sleep|mkdir|touch|git (status|diff|log|show|branch|grep|blame|add|rev-parse|ls-files))(\s|$)|\S+ (--version|--help|-h)$'
  # Commands that change a file.
  editing: '(^|[;&|] *)(sed -i|perl -p?i|tee|cp|mv|rm|patch|git (apply|checkout|stash|reset|restore))\b|(?<![\d=>-])>>? *(?!/dev/|/tmp/)[\w./]'
  # A command's result that gives no exit code, and failed.
  failed: '(?im)^(error\b|fatal:|npm (err!|error)|traceback \(|make: \*\*\*|.{0,80}(command not found|: not found$|no such file or directory|no module named|permission denied))'

secrets:
  # More kinds of secret, beside the built-in ones. A match is redacted, or its first group if it has one.
  patterns: []

# Kinds of activity, for questions such as "how many times did I exercise?". A question that has one of the words
# on the left also counts those on the right. Any other activity is counted by its own word.
activities:
  exercise workout train sport treinar treino malhar exercitar exercicio:
    [gym, run, jog, swim, cycle, bike, yoga, pilates, lift, weights, crossfit, hike, climb, row, tennis, football,
     academia, correr, corrida, nadar, natacao, pedalar, musculacao, futebol]
  run jog correr corrida: [marathon, parkrun]
  swim nadar natacao: []
  cycle bike pedalar: [bicycle, bicicleta]
  walk caminhar caminhada: [stroll]
  gym academia: [musculacao]
  meditate meditar meditacao: [mindfulness]
  study estudar: [revise, lesson, homework, aula]
  eat meal comer refeicao: [breakfast, lunch, dinner, almocar, jantar]
  cook cozinhar: [bake]
  buy purchase shop comprar: [order]

# Words that keyword search leaves out. Changing them rebuilds the index.
stop_words:
  en: >-
    a about after again all also am an and any are as at be because been before being both but by can could did do does
    doing don down during each few for from had has have having he her here hers herself him himself his how i if im in
    into is it its itself just ll me mine more most my myself no nor not now of off on once only or other our ours out over
    own please re s same she should so some such t than that the their theirs them then there these they this those through
    to too under until up us ve very was we were what when where which while who whom whose why will with would you your
    yours yourself d m
  pt: >-
    a agora ainda ao aos aquela aquele aqui as ate com como da das de dela dele deles depois do dos e ela elas ele eles
    em entre era essa esse esta estao estar estava este estou eu foi foram fui ha isso isto ja la lhe mais mas me mesmo meu
    meus minha minhas muito na nao nas nem no nos nossa nosso num numa o onde os ou para pela pelo por porque pra quais
    qual quando quanto quantos quantas que quem sao se sem ser seu seus so sobre sou sua suas tambem te tem tenho ter
    teu tu tua um uma voce voces vou
