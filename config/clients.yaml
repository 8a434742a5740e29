# What the gateway knows of each client app. docs/clients.md says what each key means.
# Your own file needs only the clients and keys that you change or add. Patterns are Python's regular expressions.

clients:
  claude_code:
    recognise:
      - {header: {User-Agent: '^claude-cli/'}}
      - {header: {x-claude-code-session-id: '\S'}}
      - {header: {x-claude-code-agent-id: '\S'}}
      - {system: '\Ax-anthropic-billing-header: cc_'}
      - {any_part: '\s*<task-notification>'}
    conversation_from: [x-claude-code-session-id]
    project:
      folder:
        - {system: '(?:Primary w|\nW)orking directory: (.{1,1000}?)(?: \(was .{0,1000})?\n'}
        - {any_part: '\s*<system-reminder>\s*# Environment\n.*\n - Primary working directory: (.+)'}
      in_repository:
        - {system: 'Is (?:a git repository|directory a git repo): (true|Yes)'}
        - {any_part: '\s*<system-reminder>\s*# Environment\n(?:.*\n){1,4} - Is a git repository: (true)'}
      # Its own notes are kept under the main repository's path, whichever worktree or sub-folder it runs in.
      dashed_root:
        - {system: '[/\\]projects[/\\]([\w-]+)[/\\]memory[/\\]?`'}
    housekeeping:
      - {header: {x-claude-code-request-class: '^(auxiliary|compaction)$'}}
      # /context counts the prompt piece by piece.
      - {header: {User-Agent: '^claude-cli/'}, lacks: max_tokens}
      - lacks: x-claude-code-request-class
        system: '(?m)^(You are (naming a coding session|a security monitor|evaluating a .{0,30}hook|selecting memories)|You run a web search|Generate a short kebab-case name|Write a short summary label)'
      - lacks: x-claude-code-request-class
        user: '(?m)^(\[SUGGESTION MODE:|The user stepped away and is coming back|CRITICAL: Respond with TEXT ONLY|Your task is to create a detailed summary of the conversation so far, paying|Web page content:\n---|<system-reminder>This is a side question)|\A(quota\Z|<session>\n)'
      # A command with no words of the person's, and a background notice.
      - {unless_typed: true, user: '(?m)^<command-message>'}
      - {unless_typed: true, user: '\A\s*(<system-reminder>\s*\[SYSTEM NOTIFICATION|<task-notification>)'}
    read_only:
      - {header: {x-claude-code-agent-id: '\S'}}
      - {header: {x-claude-code-request-class: '^(subagent|workflow)$'}}
    wrappers:
      speaks_mid_turn: true
      tags: [system-reminder, task-notification, bash-input, bash-stdout, bash-stderr, local-command-caveat,
             local-command-stdout, local-command-stderr, ide_opened_file, ide_selection]
      not_typed:
        - '<command-(name|message)>'
        - 'Base directory for this skill: '
        - '\(Re-invocation of /'
        - '## Context Usage\n'
        - '\[Request interrupted by user'
        - 'This session is being continued from a previous conversation'
      # A command's or a skill's own text follows it.
      last_part: ['<command-message>']
      replace:
        - {find: '(?s)\A<command-message>(?>.*?<command-args>)(.*)</command-args>\s*\Z', with: '\1'}
        - {find: '(?s)\AThe user sent a new message while you were working:\n(.*)\n\nThis is how Claude Code.*', with: '\1'}
        - {find: '\A\[Tool call refused by user\] |</?pasted_content id="\w+">'}
      in_results:
        - tool: '(?!mcp__)'
          starts: 'Error:\nThe user doesn.t want to proceed .{0,300}the user said:\n'
          words: '(?s)\A(.*?)(?:\n\n<system-reminder>|\Z)'
        - {tool: AskUserQuestion, starts: '(The user answered|User has answered your questions): ', words: '"="((?:(?!"=").)*?)"(?:, "|\. )'}
    run:
      programs: [claude]
      env: {ANTHROPIC_BASE_URL: "{project_url}", CLAUDE_CODE_GATEWAY_HINT_HEADERS: "1"}

  # With Sonnet 4.6 and earlier, a message typed in mid-turn comes at the end of a tool's result.
  claude_code_older:
    recognise:
      - {header: {User-Agent: '^claude-cli/'}, any_part: '<system-reminder>\n# Environment\n'}
    wrappers:
      in_results:
        - tool: '(?!mcp__|Web)'
          starts: '(?s).*\n\n<system-reminder>\nThe user sent a new message while you were working:\n'
          words: '(?s)\A(?>(.*?)\n\nThis is how Claude Code)[^<]*</system-reminder>(?:\s*<system-reminder>.*</system-reminder>)?\s*\Z'

  # `claude -p` puts piped text after the prompt. Its closing line break is the only sign of it.
  claude_code_piped:
    recognise:
      - {header: {User-Agent: '^claude-cli/.*sdk-cli'}}
    wrappers:
      replace:
        - {find: '(?s)\A([^<\n][^\n]*)\n.+\n\Z', with: '\1'}

  # Kilo Code's CLI is a fork of it.
  opencode:
    recognise:
      - {header: {User-Agent: '^(opencode/|kilo/|Kilo-Code/.* runtime/bun/)'}}
      - {header: {x-opencode-session-id: '\S'}}
    conversation_from: [x-opencode-session-id, x-session-id]
    project:
      root:
        - {system: '(?m)^ *Workspace root folder: (.+)\n *Is directory a git repo: yes'}
        - {any_part: '\s*<environment_details>\n(?:.*\n){0,4}Workspace root folder: (.+)'}
      folder:
        - {system: '<env>\n *Working directory: (.+)'}
        - {any_part: '\s*<environment_details>\n(?:.*\n){0,4}Working directory: (.+)'}
    housekeeping:
      - {system: '\AYou are a (title generator|context summarization agent)'}
      - {user: '\A(Generate a short 2-3 word name|Create an agent configuration based on this request)'}
      - {unless_typed: true, user: '\ACreate or update `AGENTS\.md`'}
    read_only:
      - {header: {x-opencode-parent-session-id: '\S'}}
      - {header: {x-parent-session-id: '\S'}}
    wrappers:
      speaks_mid_turn: true
      tags: [system-reminder, conversation-checkpoint]
      not_typed:
        - 'The following tool was executed by the user'
        - 'Summarize the task tool output above'
        - 'What did we do so far\?\Z'
        - '(.*\n\n)?Continue if you have next steps, or stop and ask for clarification'
        - 'Attached media from tool result:'
        - 'Create or update `AGENTS\.md` for this repository\.'
        - 'Called the \w+ tool with the following input:'
        - '<path>.*</path>\n<type>'
        - '(Image|PDF) read successfully'
        - 'Use the above message and context to generate a prompt'
        - 'The plan at \S+ has been approved, you can now edit'
      replace:
        - {find: '(?s)\ACreate or update `AGENTS\.md`(?>.*?\(honor these\):\n)(.*?)\n\n## .*', with: '\1'}
        - {find: '(?s)\A.*\n\nBase directory for this skill: [^\n]*\n[^\n]*'}
        # `opencode run` quotes the message, and puts piped text after it.
        - {find: '(?s)\A\s*"((?:[^"\\]|\\.)*+)"(?:\n.*\n)?\Z', with: '\1'}
        - {find: '\\"', with: '"'}
      in_results:
        - {tool: question, starts: 'User has answered your questions: ', words: '"="((?:(?!"=").)*?)"(?:, "|\. )'}
    run:
      programs: [opencode, kilo, kilocode]
      folder_flags: [--dir]
      env: {OPENAI_BASE_URL: "{project_url}/v1", ANTHROPIC_BASE_URL: "{project_url}/v1"}

  codex:
    recognise:
      - {header: {x-codex-turn-metadata: '\S'}}
      - {header: {originator: '^codex'}}
    # A sub-agent may resend its parent's conversation.
    conversation_from: [x-codex-parent-thread-id, thread-id]
    project:
      root:
        - {header: {x-codex-turn-metadata: '"workspaces": ?\{"((?:[^"\\]|\\.)+)"'}}
      remote:
        - {header: {x-codex-turn-metadata: '"associated_remote_urls": ?\{[^{}]*?"origin": ?"([^"]+)"'}}
      folder:
        - {any_part: '\s*<environment_context>\s*<cwd>(.+?)</cwd>'}
    housekeeping:
      - {header: {x-codex-turn-metadata: '"request_kind": ?"(?!turn")'}}
      - {header: {x-codex-turn-metadata: '"thread_source": ?"(thread_title|system|guardian_review|memory_consolidation)"'}}
      - {lacks: x-codex-turn-metadata, user: '\A(You are performing a CONTEXT CHECKPOINT|Generate a concise, single-line task title)'}
      - {unless_typed: true, user: '\A(Generate a file named AGENTS\.md|<subagent_notification>)'}
    read_only:
      - {header: {x-codex-turn-metadata: '"thread_source": ?"subagent"'}}
      - {header: {x-openai-subagent: '\S'}}
    wrappers:
      speaks_mid_turn: true
      tags: [environment_context, skill, user_shell_command, user_action, subagent_notification, codex_internal_context,
             turn_aborted, stdin, ide_selection, heartbeat]
      not_typed:
        - '# AGENTS\.md instructions'
        - 'Another language model started to solve this problem'
        - 'Generate a file named AGENTS\.md that serves as a contributor'
        - 'Implement the plan\.\Z'
        - 'Read the approved plan at .* and implement it\.\Z'
        - 'Side conversation boundary\.'
        - '</?image\b[^<>]*>\Z'
      replace:
        - {find: '(?s)\A<codex_internal_context source="user_goal">\nUser set the goal: "(.*)"\nUser set goal.*', with: '\1'}
        - {find: '(?s)\A# Context from my IDE.*\n## My request for Codex:'}
      in_results:
        - {tool: 'request_user_input', starts: '\{"answers":', words: '(?<!\\)"user_note: ((?:[^"\\]|\\.)*+)"'}
    run:
      programs: [codex]
      folder_flags: [-C, --cd]
      env: {OPENAI_BASE_URL: "{project_url}/v1"}
      args:
        - -c
        - 'model_providers.memory={name="Memory Gateway", base_url="{project_url}/v1", wire_api="responses", requires_openai_auth=true}'
        - -c
        - model_provider=memory
      # With no login, the key in the environment.
      variants:
        - if_set: [OPENAI_API_KEY]
          unless_file: [$CODEX_HOME/auth.json, ~/.codex/auth.json]
          args: [-c, model_providers.memory.requires_openai_auth=false, -c, model_providers.memory.env_key=OPENAI_API_KEY]

  aider:
    recognise:
      - {system: '(?m)^Act as an expert (software developer( who edits| and make changes|\.\n)|code analyst\.$|architect engineer and)'}
      - {system: '\A(You are an expert (software engineer that generates concise|on the AI coding tool called Aider)|\*Briefly\* summarize this partial)'}
      - {any_part: 'Act as an expert software developer\.\n(Always use best practices|Take requests for changes)'}
    housekeeping:
      - {system: '\A(You are an expert (software engineer that generates concise|on the AI coding tool)|\*Briefly\* summarize)'}
    # The architect's reply is the editor's user message.
    read_only:
      - {system: '(?m)^Act as an expert software developer (who edits|and make changes to) source code'}
    wrappers:
      not_typed:
        - 'Act as an expert software developer\.\n'
        # Its examples.
        - '(Change get_factorial\(\) to use math\.factorial|Refactor hello\(\) into its own file\.|Change the greeting to be more casual|Replace is_prime with a call to sympy\.)\Z'
        - 'I switched to a new code base\. Please'
        # The repository's map and files.
        - '(Here are (summaries of some files|some READ ONLY files)|I am working with you on code in a git repository)'
        - '(I have|These files have been) \*added these files'
        - '(I am not sharing (any files that you can edit|the full contents of any)|Don.t try and edit any existing code|These are some files we have been)'
        - '(I added these files to the chat:|I have updated the set of files added|Image file: )'
        # What happened.
        - 'I (committed the changes with git hash|didn.t see any properly formatted|spoke to you previously about a number of things|did `git reset)'
        - 'I (made those changes to the files|updated the files|edited the files myself)\.\Z'
        - '(I ran this command:\n\n|Output from .*[^.?!\n]\n|Here is the content of \S+:\n|# Fix any errors below)'
        - '(# \d+ SEARCH/REPLACE blocks? failed|UnifiedDiff\w+:|No filename provided before|(?s:.*)\n\^\^\^ (Expected|Bad/missing))'
        - '(I.ve written your instructions in comments|Find the "AI" comments below)'
      replace:
        - find: '(?s)\n\n(# \*SEARCH/REPLACE block\* Rules:|To suggest changes to a file you MUST|# File editing rules:|# V4A Diff Format Rules:|NEVER RETURN CODE!|You are diligent and tireless!|Pay careful attention to the scope of|Here is the content of \S+:\n).*'
        - {find: '\n\n(Reply in [\w ]{1,30}\.\n|\^C KeyboardInterrupt)\s*\Z'}
    run:
      programs: [aider]
      env: {OPENAI_API_BASE: "{project_url}/v1", OPENAI_BASE_URL: "{project_url}/v1", ANTHROPIC_BASE_URL: "{project_url}"}

  # It says nothing of itself, and puts piped text, a space and the prompt in one string. So for any program on
  # OpenAI's Python SDK, only what is plainly a document counts as piped.
  llm:
    recognise:
      - {header: {User-Agent: '^OpenAI/Python'}}
    wrappers:
      not_typed:
        - '(From: |(To|Subject|Date|Received|Return-Path|Delivered-To): .*\n[\w-]+: )(?s:.*)\n\Z'
      replace:
        # Two lines or more, and then the only line that starts with one space.
        - {find: '\A(?:(?! \S).++\n++){2,}+ (?=[^\W\d].*\Z)'}
    run:
      programs: [llm]
      env: {OPENAI_BASE_URL: "{user_url}/v1", ANTHROPIC_BASE_URL: "{user_url}"}
      variants:
        - {if_piped: true, env: {OPENAI_CUSTOM_HEADERS: "X-Memory-Piped: llm"}}

  # `memory-gateway run` says when llm has piped text.
  llm_piped:
    recognise:
      - {header: {X-Memory-Piped: llm}}
    wrappers:
      replace:
        - {find: '(?s)\A.*\n(?: (?=\S[^\n]*\Z)|\Z)'}

  qwen_code:
    recognise:
      - {header: {User-Agent: '^QwenCode/'}}
    project:
      folder:
        - {any_part: '\s*(?:<system-reminder>\n)?This is the Qwen Code\..*\n(?:.*\n){0,5}I.m currently working in the directory: (.+)'}
      in_repository:
        - {system: '(?m)^# (Git Repository)$'}
    housekeeping:
      - {system: '\A\s*(You are (the component that summarizes|selecting memories|now acting as the managed memory|a security classifier)|Generate a (concise, sentence-case title|short kebab-case name))'}
      - {user: '\A\s*(First, reason in your (scratchpad|<analysis> block)|Analyze \*only\* the content|\[SUGGESTION MODE:)'}
    read_only:
      - {system: '\AYou are a (general-purpose subagent|file search specialist agent|subagent spawned by|web search agent)'}
    wrappers:
      speaks_mid_turn: true
      not_typed: ['This is the Qwen Code\. We are setting up', 'Here is (a summary of changes in )?the user.s editor context', 'Please continue\.\Z', '--- Content from referenced files']
      last_part: ['--- Content from referenced files']
    run:
      programs: [qwen]
      needs_upstream: true
      env: {OPENAI_BASE_URL: "{project_url}/v1"}

  pi:
    recognise:
      - {header: {User-Agent: '^pi/\d'}}
      - {system: '\AYou are (an? (expert )?coding assistant \w+ inside pi\b|a context summarization assistant)'}
    project:
      folder:
        - {system: '(?m)^(?:<cwd>\n|Current working directory: )(.+)'}
    housekeeping:
      - {system: '\AYou are a context summarization assistant'}
    wrappers:
      speaks_mid_turn: true
      tags: [file, skill]
      not_typed: ['Ran `.*`\n(```|\(no output\))', 'The conversation history before this point was compacted', 'The following is a summary of a branch']

  # Also the editor extensions of Cline, Roo and Kilo, which are described from their source.
  cline:
    recognise:
      - {header: {User-Agent: '^(Cline|RooCode|Kilo-Code)/'}}
      - {system: '\A(You are (Cline|Roo|Kilo Code)\b|Summarize the provided coding session into)'}
    project:
      folder:
        - {system: '(?m)^\d\. Working Directory: (.+)'}
        - {any_part: '(?s)\s*<environment_details>(?>.*?# Current Work(?:ing|space) Directory \()([^\n]+)\) Files'}
    housekeeping:
      - {system: '\ASummarize the provided coding session into'}
      - {user: '<explicit_instructions type="summarize_task">|\A(Summarize the conversation so far, as described|Generate an enhanced version of this prompt|Generate a (title for this conversation|commit message for)|Based on the provided git diff)'}
    wrappers:
      tags: [mode_notice]
      not_typed:
        - '\[ERROR\] You did not use a tool'
        - '\[SYSTEM\] (This run is not complete|You still have team obligations)'
        - '\[\w+( for .*)?\] Result:'
        - '# (task_progress|TODO LIST)'
      last_part: ['\[\w+( for .*)?\] Result:']
      replace:
        - {find: '(?s)\A\s*<task>(.*)</task>.*', with: '\1'}
        - {find: '<user_input mode="\w+">|</user_input>'}

  continue:
    recognise:
      - {system: 'You are an agent in the Continue CLI'}
    project:
      folder:
        - {system: '<env>\nWorking directory: (.+)'}
      in_repository:
        - {system: 'Is directory a git repo: (true)'}
    housekeeping:
      - {user: '\APlease provide a concise summary of our conversation so far, capturing'}

  # Its session ids are a date and a count, so two machines would share them.
  goose:
    recognise:
      - {header: {agent-session-id: '\A\d{8}_\d+\Z'}}
      - {system: '\AYou are a general-purpose AI agent called goose'}
      - {any_part: '---BEGIN (HINTS \(|USER MESSAGES---)'}
    project:
      folder:
        - {any_part: '(?s)(?>.*<turn-context>\n)(?>.*?<working-directory>)([^<\n]+)'}
    housekeeping:
      - {user: '\A(---BEGIN (HINTS \(|USER MESSAGES---)|Please summarize the conversation history provided in the system prompt)'}
    read_only:
      - {system: 'You are a specialized subagent within the goose'}
    wrappers:
      tags: [turn-context, info-msg]
    run:
      programs: [goose]
      needs_upstream: true
      env: {OPENAI_BASE_URL: "{project_url}/v1"}

  crush:
    recognise:
      - {header: {User-Agent: '^Charm-Crush/'}}
      # Older versions send their SDK's User-Agent.
      - {system: '\AYou are (an agent for )?Crush\b'}
      - {system: '(?i)\Ayou (will generate a short title based on the first message a user|are summarizing a conversation to preserve context)'}
    conversation_from: [x-session-id]
    project:
      folder:
        - {system: '<env>\nWorking directory: (.+)'}
      in_repository:
        - {system: 'Is directory a git repo: (yes)'}
    housekeeping:
      - {system: '(?i)\A\s*you (will generate a short title|are summarizing a conversation|are writing the context checkpoint)'}
    read_only:
      - {system: '\AYou are an agent for Crush'}
    wrappers:
      speaks_mid_turn: true
      tags: [system_reminder]
    run:
      programs: [crush]
      # It unescapes the slashes of a project in the URL.
      env: {OPENAI_API_ENDPOINT: "{user_url}/v1", ANTHROPIC_API_ENDPOINT: "{user_url}"}

  copilot:
    recognise:
      - {system: '\AYou are the GitHub Copilot CLI'}
    project:
      root:
        - {system: '(?m)^\* Git repository root: ((?:/|[A-Za-z]:).*)'}
      folder:
        - {system: '(?m)^\* Current working directory: (.+)'}
    wrappers:
      tags: [current_datetime, tagged_files]
    run:
      programs: [copilot]
      needs_upstream: true
      env: {COPILOT_PROVIDER_BASE_URL: "{project_url}/v1"}

  vibe:
    recognise:
      - {system: '(?m)^You are Mistral Vibe\b'}
      - {system: '\AYou (write short, descriptive titles for coding-agent|name git worktree folders|are a concise turn summarizer)'}
    conversation_from: [x-affinity]
    project:
      folder:
        - {system: '(?m)^Absolute path: (.+)'}
      in_repository:
        - {system: '(?m)^(Current branch): '}
    housekeeping:
      - {system: '\AYou (write short, descriptive titles for coding-agent|name git worktree folders|are a concise turn summarizer)'}
      - {user: '\ACRITICAL: Respond with text only\. Do NOT call any tools'}
    wrappers:
      tags: [user_cancellation, vibe_stop_event, vibe_warning]
      replace:
        - {find: '(?s)\n\nResource: file:///[^\s`]{1,1000}\n```.*'}

  kimi:
    recognise:
      - {header: {User-Agent: '^kimi-code-cli/'}}
    project:
      folder:
        - {system: 'The current working directory is `([^`\n]+)`'}
    housekeeping:
      - {user: '\AYou are about to run out of context\. Create a handoff'}
    read_only:
      - {system: 'You are now running as a subagent\. All the'}
    wrappers:
      not_typed: ['The conversation so far has been compacted to free up']
    run:
      programs: [kimi]
      needs_upstream: true
      env: {KIMI_MODEL_BASE_URL: "{project_url}/v1"}

  # By default it says nothing of itself, so this applies to every request.
  open_webui:
    user_token: {header: X-OpenWebUI-User-Jwt, stands_for: X-OpenWebUI-User-Id, secret: null}
    housekeeping:
      - {header: {X-OpenWebUI-Task: '\S'}}
      - {user: '\A\s*### Task:(\s*(Summari[sz]e the (conversation|chat)|You are an autocompletion)|(?s:.*)<chat_history>)'}
      - {user: '\A(Your task is to reflect the speaker.s likely facial|You have been provided with a set of responses from various)'}
      - {system: '\A(Available Tools: (?s:.*)"tool_calls"|You are Open WebUI.s private memory reviewer)'}
    read_only:
      - {header: {X-OpenWebUI-Chat-Id: '^(temporary|local):'}}
      - {system: 'You are a sub-agent working on a specific task assigned by the lead agent'}
    wrappers:
      not_typed: ['# AGENTS\.md\n\n', 'Here are the images from the tool results above', '\[ASYNC SUBAGENT COMPLETE']
      replace:
        - {find: '(?s)\n\n#### Code Interpreter\n\nYou have access to a Python.*'}
        - {find: '(?s)\A\[/skills:create\] .*THE REQUEST:\n'}

  # The rest are described from their source, and have not been run.
  librechat:
    housekeeping:
      - {user: '\A\s*(Provide a concise, 5-word-or-less title|Analyze this conversation and provide:)'}

  langchain:
    housekeeping:
      - {user: '\A\s*<role>\s*Context Extraction Assistant'}

  openclaw:
    recognise:
      - {system: 'running inside OpenClaw'}
      - {any_part: '.{0,120}(\(untrusted( metadata|, for context)\):|⟦openclaw:ctx⟧)\n'}
    housekeeping:
      - {user: '(?m)\A(\[\w{3} [^\]\n]{10,40}\] )?(Read HEARTBEAT\.md if|Follow the heartbeat monitor|Run the following periodic tasks|\[OpenClaw [\w ]+\]|\[cron:|Pre-compaction memory flush|Based on this conversation, generate a short)'}
    read_only:
      - {any_part: '\[(Subagent Context|Inter-session message)\]'}
    wrappers:
      not_typed: ['A new session was started via', 'A scheduled reminder has been triggered', 'An async command ']
      replace:
        - {find: '(?m)^.{0,120}(\(untrusted( metadata|, for context)\):|⟦openclaw:ctx⟧)\n(```json\n(?s:.*?)\n```|(.+\n?)*)'}
        - {find: '(?s)<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>.*?(<<<END_OPENCLAW_INTERNAL_CONTEXT>>>|\Z)'}
        - {find: '(?s)\A.*\[Current message - respond to this\]'}
        - {find: '\A\s*\[\w{3} \d{4}-\d\d-\d\d [^\]\n]{0,30}\] '}
