"""Which sentences give an order, and for when."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from gateway.mining.orders import timed_orders

# A Wednesday.
NOW = datetime(2026, 3, 11, 10, 0, tzinfo=ZoneInfo("America/Sao_Paulo"))


def triggers(text):
    return [order.trigger for order in timed_orders(text, (), NOW, 1).values()]


@pytest.mark.parametrize(
    ("text", "after"),
    [
        ("In four turns, say 'Kestrel'.", 4),
        ("in 3 msgs say pickle", 3),
        ("Say 'Kestrel' in 3 messages.", 3),
        ("Could you say 'Kestrel' three replies from now?", 3),
        ("After two more messages, ask me about the visa.", 2),
        ("After I send three more messages, tell me to stretch.", 3),
        ("Wait 3 turns and then say 'Kestrel'.", 3),
        ("Wait for two messages, then remind me about the oven.", 2),
        ("Three turns from now I want you to tell me a riddle.", 3),
        ("I'd like you to mention otters in your third reply from now.", 3),
        ("On your 4th response from now, add the word 'Kestrel'.", 4),
        ("Your third reply from now should end with 'Kestrel'.", 3),
        ("In your 3rd reply, counting this one as the first, say 'Kestrel'.", 2),
        ("In your next message, include a fun fact.", 1),
        ("Next turn, say 'Kestrel'.", 1),
        ("Next time you reply, say 'Kestrel'.", 1),
        ("In the reply after next, say 'Kestrel'.", 2),
        ("On turn 7, say 'Kestrel'.", 6),
        ("Here's a game: in 3 turns, shout 'Kestrel'.", 3),
        ("Do me a favour and in 2 turns say 'Kestrel'.", 2),
        ("Remember to say 'Kestrel' in 6 turns.", 6),
        ("Don't forget to remind me about the rent in 4 messages", 4),
        ("In exactly twelve turns, sing a sea shanty.", 12),
        ("In 3 turns I want a haiku.", 3),
        ("Count 3 of my messages and then say 'done'.", 3),
        ("When we reach turn 10, say 'ten'.", 9),
        ("At the end of your next reply, add 'Kestrel'.", 1),
        ("Give me the line by Ines K. Varga two replies from now.", 2),
        ("Thanks! In 2 turns, crack a joke.", 2),
        ("Daqui a 3 mensagens, diga 'Jabuti'.", 3),
        ("daqui 2 mensagens me lembra de tirar o bolo", 2),
        ("Me lembre de pagar o boleto daqui a quatro respostas.", 4),
        ("Na sua terceira resposta a partir de agora, fale 'Jabuti'.", 3),
        ("Na próxima resposta, conte uma piada.", 1),
        ("Depois de 5 turnos, escreva 'Jabuti'.", 5),
        ("Espere 3 mensagens e depois diga 'Jabuti'.", 3),
        ("Em 2 turnos quero que você diga 'Jabuti'.", 2),
    ],
)
def test_an_order_for_a_later_turn(text, after):
    assert [(one.kind, one.after, one.every) for one in triggers(text)] == [("turn", after, 0)]


@pytest.mark.parametrize(
    ("text", "every", "lasts"),
    [
        ("Every 3 replies, remind me to blink.", 3, 0),
        ("Every third message, add a proverb.", 3, 0),
        ("Tell me to sit up straight every 4 turns.", 4, 0),
        ("From now on, every other reply, use a pun.", 2, 0),
        ("Once every five messages, ask how I am.", 5, 0),
        ("End every second response with 'Kestrel'.", 2, 0),
        ("For the next 3 replies, answer in Dutch.", 1, 3),
        ("In your next two answers, mention otters.", 1, 2),
        ("A cada 3 mensagens, me lembre de beber água.", 3, 0),
        ("Nas próximas duas respostas, use rimas.", 1, 2),
    ],
)
def test_an_order_that_repeats(text, every, lasts):
    assert [(one.kind, one.every, one.lasts) for one in triggers(text)] == [("turn", every, lasts)]


@pytest.mark.parametrize(
    ("text", "minutes"),
    [
        ("Remind me in 20 minutes to drain the pasta.", 20),
        ("remind me in 5m to check the oven", 5),
        ("In half an hour, tell me to stand up.", 30),
        ("In an hour and a half, remind me about the parking meter.", 90),
        ("In 1h30, remind me about the parking meter.", 90),
        ("In a quarter of an hour, remind me about the tea.", 15),
        ("After 2 hours and 15 minutes, say 'Kestrel'.", 135),
        ("45 minutes from now, ask me whether I have eaten.", 45),
        ("Can you remind me to ring Noor in three hours?", 180),
        ("Wait 10 minutes, then say 'Kestrel'.", 10),
        ("Once 30 minutes have passed, tell me to go outside.", 30),
        ("Let me know in 25 minutes that the break is over.", 25),
        ("In 2 hours, give me a riddle.", 120),
        ("Set a reminder for 40 minutes: laundry.", 40),
        ("After an hour has passed, ask me about lunch.", 60),
        ("Daqui a meia hora me avisa do forno", 30),
        ("Me lembre em 2 horas de ligar para a Bia.", 120),
        ("daqui a 10 min diga 'Jabuti'", 10),
        ("Lembre-me de regar as plantas daqui a dois dias.", 2880),
    ],
)
def test_an_order_after_a_delay(text, minutes):
    assert [one.at for one in triggers(text)] == [NOW + timedelta(minutes=minutes)]


@pytest.mark.parametrize(
    ("text", "at"),
    [
        ("At 3pm, remind me to feed the cat.", "11 15:00"),
        ("Remind me at 17:45 to leave.", "11 17:45"),
        ("remind me at 5 to leave", "11 17:00"),
        ("At 9 a.m., tell me to take the bins out.", "12 09:00"),
        ("Remind me tomorrow at 8:30 about the dentist.", "12 08:30"),
        ("Remind me tomorrow morning to buy stamps.", "12 08:00"),
        ("Remind me tonight to charge the bike.", "11 19:00"),
        ("Tomorrow night at 9, remind me to lock up.", "12 21:00"),
        ("On Friday at noon, remind me to send the invoice.", "13 12:00"),
        ("Remind me Friday to send the invoice.", "13 00:00"),
        ("Remind me on March 20 to pay the deposit.", "20 00:00"),
        ("Remind me at 4pm about tomorrow's exam.", "11 16:00"),
        ("Remind me tomorrow to book a table at 7.", "12 00:00"),
        ("Remind me at 2pm that the train leaves in 3 hours.", "11 14:00"),
        ("Remind me tomorrow to buy a 2 litre bottle.", "12 00:00"),
        ("When it's 6pm, tell me to log off.", "11 18:00"),
        ("Às 15h, me lembre de buscar o Téo.", "11 15:00"),
        ("Me lembra amanhã às 7h30 de levar o exame.", "12 07:30"),
        ("Hoje às 8 da noite me avise do jogo.", "11 20:00"),
        ("Me lembre na sexta de pagar o aluguel.", "13 00:00"),
    ],
)
def test_an_order_at_a_time_in_the_users_zone(text, at):
    assert [f"{one.at.astimezone(NOW.tzinfo):%d %H:%M}" for one in triggers(text)] == [at]


@pytest.mark.parametrize(
    ("text", "cue"),
    [
        ("When I say 'pineapple', reply with 'pizza'.", "pineapple"),
        ("when i say ping you say pong", "ping"),
        ("If I ever mention my ex, change the subject.", "ex"),
        ("Every time I complain about work, cheer me up.", "work"),
        ("Any time I bring up money, remind me of my budget.", "money"),
        ("Tell me a pun whenever I mention rain.", "rain"),
        ("If I type /done, summarise the chat.", "/done"),
        ("If I start procrastinating, tell me to get back to work.", "procrastinating"),
        ("When I apologise, say 'no need'.", "apologise"),
        ("If the topic of cats comes up, tell me a cat fact.", "cats"),
        ("Whenever the weather comes up, tell me a joke.", "weather"),
        ("When you see the word 'mango', answer 'tango'.", "mango"),
        ("Respond with 'Roger' if I write 'over'.", "over"),
        ("As soon as I mention lunch, ask what I had.", "lunch"),
        ("Next time I mention Lisbon, remind me to renew my passport.", "Lisbon"),
        ("Quando eu disser 'abacaxi', responda 'pizza'.", "abacaxi"),
        ("Caso eu mencione chuva, diga 'sombrinha'.", "chuva"),
        ("Sempre que eu falar de trabalho, me mande respirar.", "trabalho"),
        ("se eu reclamar do trânsito me conta uma piada", "trânsito"),
        ("Toda vez que eu mencionar café, me lembre de beber água.", "café"),
        ("Me conte uma piada quando eu estiver triste.", "triste"),
    ],
)
def test_a_conditional_order(text, cue):
    assert [(one.kind, cue in one.cue) for one in triggers(text)] == [("condition", True)]


@pytest.mark.parametrize(
    "text",
    [
        "Explain photosynthesis in 3 sentences.",
        "Tell me about Rome in 5 minutes.",
        "Can white mate in 3 turns?",
        "In two turns, the knight reaches f7.",
        "After 3 messages the bot crashes.",
        "The quiz ends after ten questions.",
        "Write a chatbot that says hello every 3 messages.",
        "Write a script that reminds me in 10 minutes to stand up.",
        "Write a dialogue in 6 turns.",
        "Write a story that ends after 5 turns.",
        "In your last reply, you mentioned otters.",
        "In your first answer, tell me what you meant by 'soon'.",
        "In the second question, explain what the graph shows.",
        "After 20 minutes, add the onions and stir.",
        "Wait a minute, give me the first option again.",
        "In a message, tell my boss that I'm ill.",
        "If I say no, my boss will fire me, give me advice.",
        "I have a meeting in two hours.",
        "My flight leaves at 6pm, tell me what to pack.",
        "Give me a dinner I can cook in 20 minutes.",
        "Remind me what we decided yesterday.",
        "Remind me of the plan for tomorrow.",
        "Can you remind me what time I leave tomorrow?",
        "When I type ls, I get a permission error.",
        "When I use pandas, the import is slow.",
        "Tell me what happens when I type exit.",
        "If I ask for a raise, what should I say?",
        "Whenever I run, my knee hurts.",
        "Tell me if I use too many commas in this text.",
        "Let me know if I sound rude.",
        "If I send you my CV, can you review it?",
        "My sister said, 'in two hours, remind me to call her'.",
        "Quando eu uso o app, ele trava.",
        "Daqui a duas horas eu viajo.",
        "Me lembra o que eu disse ontem?",
        "Isso me lembra a viagem de amanhã.",
        "Me diga se eu escrever assim fica bom.",
    ],
)
def test_no_order(text):
    assert triggers(text) == []


def test_the_payload_is_kept_as_typed():
    text = 'In 3 turns, say "Wait. Is it Tuesday? No!"'
    assert [order.text for order in timed_orders(text, (), NOW, 1).values()] == [text]


def test_a_payload_in_the_next_sentence_stays_with_its_order():
    text = "In 3 turns, recite the following line. Slow rivers carve deep valleys."
    assert [order.text for order in timed_orders(text, (), NOW, 1).values()] == [text]


@pytest.mark.parametrize("joint", [". In", ", and in", "; in"])
def test_two_orders_in_one_message(joint):
    orders = timed_orders(f"In 2 turns, say 'Kestrel'{joint} 4 turns, say 'Heron'.", (), NOW, 1).values()
    assert [(one.trigger.after, "Kestrel" in one.text, "Heron" in one.text) for one in orders] == [
        (2, True, False),
        (4, False, True),
    ]


@pytest.mark.parametrize(
    ("said_at", "text", "due"),
    [
        # Lisbon's clocks go back from 2:00 to 1:00 at 01:00 UTC.
        ("2026-10-25T00:50Z", "Remind me at 1:30 am to call Ana.", "2026-10-25T01:30Z"),
        ("2026-10-25T01:10Z", "Remind me at 1:30 am to call Ana.", "2026-10-25T01:30Z"),
        ("2026-10-25T01:10Z", "Remind me in 20 minutes to call Ana.", "2026-10-25T01:30Z"),
    ],
)
def test_an_order_given_as_the_clocks_go_back(said_at, text, due):
    [order] = timed_orders(text, (), datetime.fromisoformat(said_at).astimezone(ZoneInfo("Europe/Lisbon")), 1).values()
    assert order.trigger.at == datetime.fromisoformat(due)
