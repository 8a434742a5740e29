import pytest

from tests.support import assistant, human, system, tool_call, tool_result


def test_with_no_system_message_one_is_put_first(user):
    got = user.send([human("Hi")])
    assert got.messages == [system(got.added), human("Hi")]


@pytest.mark.parametrize("role", ["system", "developer"])
def test_the_block_follows_the_clients_own_text_in_its_role(user, role):
    got = user.send([{"role": role, "content": " Be brief. "}, human("Hi")])
    assert got.messages == [{"role": role, "content": f" Be brief. \n\n{got.added}"}, human("Hi")]


def test_a_list_of_parts_gains_one_after_the_cache_marker(user):
    part = {"type": "text", "text": "Be brief.", "cache_control": {"type": "ephemeral"}}
    first, *rest = user.send([system([part]), human("Hi")]).messages[0]["content"]
    assert (first, [added["type"] for added in rest]) == (part, ["text"])


@pytest.mark.parametrize("first", [system(""), system(None), system([]), {"role": "system"}])
def test_an_empty_system_message_is_filled(user, first):
    got = user.send([first, human("Hi")])
    assert (len(got.messages), got.turn) == (2, 1)


@pytest.mark.parametrize(
    ("messages", "at"),
    [
        ([system("One."), system("Two."), human("Hi"), system("Three.")], 1),
        ([human("Hi"), assistant("Hello."), system("Late."), human("Well?")], 2),
    ],
)
def test_only_one_system_message_changes(user, messages, at):
    seen = user.send(messages).messages
    assert [number for number, pair in enumerate(zip(messages, seen, strict=True)) if pair[0] != pair[1]] == [at]


def test_user_placement_puts_the_block_in_the_newest_human_message(start_gateway):
    user = start_gateway(prompt={"placement": "user"}).user()
    before, after = [human("Hi"), assistant("Hello.")], [tool_call("weather"), tool_result("Dry.")]

    got = user.send([*before, human("Rain?"), *after])

    assert got.messages == [*before, human(f"Rain?\n\n{got.added}"), *after]
    assert (got.turn, user.stored()[0]) == (2, "Rain?")
