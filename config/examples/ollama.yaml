# One person, and a local model served by Ollama.
upstream:
  url: http://127.0.0.1:11434/v1
identity:
  default_user: me
prompt:
  # A leading system message would replace the Modelfile's own.
  placement: user
recall:
  budget: 800
