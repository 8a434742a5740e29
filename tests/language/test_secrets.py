import json

import pytest

from gateway.language.secrets import redact
from tests.support import instruction, memory, message, tool_call

# Put together here, so that no scanner takes this file for a leak.
FILLER = "Fake0" * 5
KEY = "sk" + f"-proj-{FILLER}"
PRIVATE = "PRIVATE" + " KEY-----"
SECRETS = [
    ("Use {} for now.", KEY),
    ("Use {} for now.", "sk" + f"-ant-api03-{FILLER}"),
    ("Use {} for now.", "sk" + f"_live_{FILLER}"),
    ("Use {} for now.", "ghp" + f"_{FILLER}"),
    ("Use {} for now.", "hf" + f"_{FILLER}"),
    ("Use {} for now.", "xoxb" + f"-{FILLER}"),
    ("Use {} for now.", "AKIA" + "FAKE" * 4),
    ("Use {} for now.", "AIza" + FILLER * 2),
    ("Use {} for now.", "eyJ" + ".".join([FILLER] * 3)),
    ("Here:\n{}\nThanks.", f"-----BEGIN RSA {PRIVATE}\n{FILLER}\n-----END RSA {PRIVATE}"),
    ("Send Authorization: Bearer {} with it.", FILLER),
    ("Connect to postgresql://ana:{}@db.example/app now.", "fake-pw"),
    ("Connect to redis://:{}@db.example now.", "fake@pw"),
    ("My password is {}.", "tulip42"),
    ("My password is {}.", "marmalade"),
    ("My password is {} and I hate it.", "Tul!p_42"),
    ("The password to the router is {}.", "tulip42"),
    ("I changed my password to {} yesterday.", "tulip42"),
    ('The wifi password is "{}".', "green tea pot"),
    ("My passphrase is {}.", "green horse eats paper"),
    ("login ana, password {}", "tulip42"),
    ("A minha senha é {}.", "tulipa42"),
    ("DB_PASSWORD={}", "tulip42"),
    ("mysql -u root -p{} app", "tulip42"),
    ("curl -s -u ana:{} localhost", "tulip42"),
    ("sshpass -p '{}' ssh box", "tulip42"),
    ("redis-cli -h box -a {} ping", "tulip42"),
    ("PGPASSWORD={} psql", "tulip42"),
    ("mysql --password={} app", "tulip42"),
    ('{{"password": "{}"}}', "tulip"),
    ('{{"dbPassword": "{}"}}', "tulip42"),
    ('{{"refreshToken": "{}"}}', FILLER),
    ("AWS_SECRET_ACCESS_KEY={}", f"{FILLER}/x"),
    ("api_key: {}", FILLER),
    ("My PIN is {}.", "4821"),
    ("The CVV is {}.", "737"),
    ("My card is {}.", "4111 1111 1111 1111"),
    ("My card is {} 12/29.", "4111111111111111"),
    ("Pay with {}, please.", "3782-822463-10005"),
]
ORDINARY = [
    "mysql -u root -p app",
    "curl -u ana:$TOKEN localhost && mkdir -p out",
    "My password is too weak.",
    "My password is expired, so I cannot log in.",
    "I forgot my password again.",
    "What is a good password manager?",
    "The password must be at least 12 characters.",
    "The secret is to rest the dough.",
    "A token is 4 characters.",
    "Please pin the message from 2024.",
    "I have a boarding pass for flight TP1234.",
    "The bypass is A1234567 on the map.",
    "My compass is model-X200.",
    'password = os.environ["DB_PASSWORD"]',
    "password = getpass()",
    "def login(user: str, password: str) -> None:",
    "api_key = settings.api_key",
    "PASSWORD=${DB_PASSWORD}",
    "const userPassword = form.password;",
    "max_tokens=4096",
    "Our resetPassword is flaky.",
    "firstPass = result2",
    "We use sk-learn-compatible-estimators here.",
    "Order 4111 1111 1111 1112 has shipped.",
    "Call +372 5555 0100 about commit 3f2a9c1d8e7b6a5f4c3d2e1f0a9b8c7d6e5f4a3b.",
    "See https://site.example:8443/a@b for more.",
]


@pytest.mark.parametrize(("sentence", "secret"), SECRETS, ids=range(len(SECRETS)))
def test_a_secret_reaches_the_model_and_is_not_stored(user, sentence, secret):
    text = sentence.format(secret)
    assert user.say(text).messages[-1]["content"] == text
    assert user.stored()[0] == sentence.format("[REDACTED]")


@pytest.mark.parametrize("text", ORDINARY)
def test_ordinary_text_is_left_alone(user, text):
    user.say(text)
    assert user.stored()[0] == text


def test_a_conversation_with_a_secret_is_still_recognised(user):
    user.say("My password is tulip42.", reply="Is tulip42 new?", named=False)
    user.say("Say it again.", reply="It is tulip42.", named=False)
    user.say("Thanks.", named=False)
    [branch] = user.branches()
    assert (len(branch), "tulip42" in str(branch)) == (6, False)


def test_no_file_and_no_log_ever_holds_a_secret(start_process):
    gateway = start_process(secrets={"patterns": [r"badge (\d{6})"]})
    user, bearer = gateway.user(), "Fake1" * 5
    user.say(
        f"I live in Tartu. My key is {KEY} and I have badge 902211.",
        reply=f"Saved {KEY} and 902211.",
        tool=(tool_call("login", password="tulip42", nested=[{"key": KEY}]), json.dumps({"found": KEY})),
        headers={"Authorization": f"Bearer {bearer}"},
        metadata={"note": KEY, KEY: "as a name"},
        stream=True,
    )
    user.send([{"role": "user", "name": KEY, "content": "Hi"}])
    user.load(
        [
            memory(f"My key is {KEY}."),
            instruction(f"Use {KEY}.", context_hints=[KEY]),
            {"type": "conversation", "id": "imported", "title": KEY},
            message(f"It is {KEY}.", name=KEY),
        ]
    )
    assert user.send(f'{{"messages": "{KEY}'.encode()).status == 400

    secrets = (FILLER, bearer, "tulip42", "902211")
    while_running = [gateway.files_holding(secret) for secret in secrets]
    gateway.stop()
    assert while_running == [gateway.files_holding(secret) for secret in secrets] == [[]] * len(secrets)
    assert gateway.files_holding("Tartu") == ["memory.db"]


@pytest.mark.parametrize("crowd", ["pw ", "x-aax"], ids=["names", "near echoes"])
def test_a_text_crowded_with_what_may_be_secrets_is_read_so_far_and_then_hidden(crowd):
    start = "Hello. " + "".join(f"password: '{'-aa' * times}' " for times in (1, 2))
    kept = redact(f"{start}{crowd * 300_000} The end. My password is tulip42.")
    assert kept.startswith("Hello. password: '[REDACTED]' ") and kept.endswith("[REDACTED]")
    assert ("The end." in kept, "tulip42" in kept, len(kept) > 100_000) == (False, False, True)


def test_a_long_log_that_names_tokens_on_every_line_is_kept():
    log = "PASS test_token_count (3 ms)\n" * 20_000
    is_whole = redact(f"{log}My password is tulip42.") == f"{log}My password is [REDACTED]."
    assert is_whole
