"""The schema, as numbered steps. A released step is never edited: append another."""

import re
import uuid

from gateway.domain.errors import GatewayError
from gateway.storage.database import Database, Session

_OWNED = "app TEXT NOT NULL, user_id TEXT NOT NULL, scope TEXT NOT NULL"

# Times are microseconds since 1970, UTC. Booleans are 0 or 1. Lists and maps are JSON text.
MIGRATIONS = (
    """
    CREATE TABLE conversations (
        seq {serial}, {owned}, id TEXT NOT NULL, agent TEXT NOT NULL, title TEXT NOT NULL, metadata TEXT NOT NULL,
        status TEXT NOT NULL, summary TEXT NOT NULL, head TEXT, created_at BIGINT NOT NULL, updated_at BIGINT NOT NULL,
        UNIQUE (app, user_id, id));
    CREATE INDEX conversations_by_time ON conversations (app, user_id, updated_at);

    CREATE TABLE messages (
        seq {serial}, {owned}, id TEXT NOT NULL, conversation TEXT NOT NULL, parent TEXT, turn INTEGER NOT NULL,
        role TEXT NOT NULL, name TEXT NOT NULL, agent TEXT NOT NULL, tool_calls TEXT NOT NULL,
        fingerprint TEXT NOT NULL, trail TEXT NOT NULL, call_shape TEXT NOT NULL, hidden INTEGER NOT NULL,
        kind TEXT NOT NULL, mined INTEGER NOT NULL, timezone TEXT NOT NULL,
        reply_id TEXT NOT NULL, created_at BIGINT NOT NULL, content TEXT NOT NULL,
        UNIQUE (app, user_id, id));
    CREATE INDEX messages_in_order ON messages (app, user_id, seq);
    CREATE INDEX messages_by_parent ON messages (app, user_id, parent);
    CREATE INDEX messages_by_fingerprint ON messages (app, user_id, fingerprint, seq);
    CREATE INDEX messages_by_turn ON messages (app, user_id, conversation, turn);
    CREATE INDEX messages_by_kind ON messages (app, user_id, kind, created_at) WHERE kind <> '';
    CREATE INDEX messages_by_reply_id ON messages (app, user_id, reply_id) WHERE reply_id <> '';
    CREATE INDEX messages_by_time ON messages (app, user_id, role, created_at);

    CREATE TABLE additions (
        seq {serial}, {owned}, message TEXT NOT NULL, stable TEXT NOT NULL, per_turn TEXT NOT NULL, shown TEXT NOT NULL,
        retracted TEXT NOT NULL, in_system TEXT NOT NULL, in_message TEXT NOT NULL, since_turn INTEGER NOT NULL,
        turns_sent INTEGER NOT NULL,
        UNIQUE (app, user_id, message));

    CREATE TABLE memories (
        seq {serial}, {owned}, id TEXT NOT NULL, text TEXT NOT NULL, category TEXT NOT NULL,
        confidence DOUBLE PRECISION NOT NULL, source TEXT NOT NULL, status TEXT NOT NULL, superseded_by TEXT,
        uses INTEGER NOT NULL, created_at BIGINT NOT NULL, updated_at BIGINT NOT NULL, expires_at BIGINT,
        UNIQUE (app, user_id, id));
    CREATE INDEX memories_in_order ON memories (app, user_id, seq);
    CREATE INDEX memories_by_category ON memories (app, user_id, status, category, updated_at);

    CREATE TABLE memory_keys ({owned}, key BIGINT NOT NULL, memory BIGINT NOT NULL, PRIMARY KEY (key, memory));
    CREATE INDEX memory_keys_by_memory ON memory_keys (app, user_id, memory);

    CREATE TABLE working_memories (
        seq {serial}, {owned}, id TEXT NOT NULL, conversation TEXT NOT NULL, fields TEXT NOT NULL,
        created_at BIGINT NOT NULL, updated_at BIGINT NOT NULL,
        UNIQUE (app, user_id, id));

    CREATE TABLE instructions (
        seq {serial}, {owned}, id TEXT NOT NULL, text TEXT NOT NULL, category TEXT NOT NULL, priority INTEGER NOT NULL,
        conversation TEXT NOT NULL, used_at BIGINT,
        context_hints TEXT NOT NULL, enabled INTEGER NOT NULL, source TEXT NOT NULL, status TEXT NOT NULL,
        created_at BIGINT NOT NULL, updated_at BIGINT NOT NULL,
        UNIQUE (app, user_id, id));

    CREATE TABLE orders (
        seq {serial}, {owned}, id TEXT NOT NULL, text TEXT NOT NULL, kind TEXT NOT NULL, status TEXT NOT NULL,
        conversation TEXT NOT NULL, message TEXT NOT NULL, refers_to TEXT, due_turn INTEGER NOT NULL,
        every INTEGER NOT NULL, last_turn INTEGER NOT NULL, due_at BIGINT, cue TEXT NOT NULL, once INTEGER NOT NULL,
        created_at BIGINT NOT NULL, updated_at BIGINT NOT NULL,
        UNIQUE (app, user_id, id));

    CREATE TABLE links (
        seq {serial}, {owned}, item TEXT NOT NULL, message TEXT NOT NULL, kind TEXT NOT NULL,
        UNIQUE (app, user_id, item, message));
    CREATE INDEX links_by_message ON links (app, user_id, message);

    CREATE TABLE traces (
        seq {serial}, {owned}, id TEXT NOT NULL, conversation TEXT NOT NULL, message TEXT NOT NULL,
        status TEXT NOT NULL, model TEXT NOT NULL, tokens INTEGER NOT NULL, added_ms DOUBLE PRECISION NOT NULL,
        created_at BIGINT NOT NULL, shown TEXT NOT NULL, added TEXT NOT NULL, detail TEXT NOT NULL,
        UNIQUE (app, user_id, id));
    CREATE INDEX traces_by_id ON traces (id);
    CREATE INDEX traces_by_time ON traces (created_at);

    CREATE TABLE feedback (
        {owned}, request TEXT NOT NULL, item TEXT NOT NULL, rating TEXT NOT NULL, confidence DOUBLE PRECISION NOT NULL,
        uses INTEGER NOT NULL, PRIMARY KEY (request, item));

    CREATE TABLE speakers ({owned}, name TEXT NOT NULL, role TEXT NOT NULL, PRIMARY KEY (app, user_id, name, role));

    CREATE TABLE revisions ({owned}, revision TEXT NOT NULL, PRIMARY KEY (app, user_id));

    CREATE TABLE jobs (
        seq {serial}, {owned}, kind TEXT NOT NULL, subject TEXT NOT NULL, bulk INTEGER NOT NULL,
        attempts INTEGER NOT NULL, run_at BIGINT, error TEXT NOT NULL);
    CREATE INDEX jobs_in_order ON jobs (bulk, seq);

    CREATE TABLE changes (
        seq {serial}, {owned}, kind TEXT NOT NULL, subject BIGINT NOT NULL);
    CREATE INDEX changes_by_owner ON changes (app, user_id)
    """,
    """
    CREATE INDEX messages_counted ON messages (app, user_id, role, created_at, scope, conversation, id, hidden)
        WHERE hidden = 0 AND content <> '';
    CREATE INDEX jobs_in_trouble ON jobs (run_at) WHERE attempts > 0;
    CREATE INDEX changes_that_erase ON changes (seq) WHERE app = ''
    """,
    """
    ALTER TABLE store ADD COLUMN keys_version INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE store ADD COLUMN keys_stale_after BIGINT;

    ALTER TABLE memories ADD COLUMN deleted_at BIGINT;
    ALTER TABLE memories ADD COLUMN speaker TEXT NOT NULL DEFAULT '';
    ALTER TABLE memories ADD COLUMN sensitive TEXT;
    ALTER TABLE memories ADD COLUMN core INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE memories ADD COLUMN names TEXT NOT NULL DEFAULT '[]';
    ALTER TABLE memories ADD COLUMN quote TEXT NOT NULL DEFAULT '';
    ALTER TABLE memories ADD COLUMN hints TEXT NOT NULL DEFAULT '[]';
    ALTER TABLE messages ADD COLUMN sensitive TEXT;
    ALTER TABLE messages ADD COLUMN names TEXT NOT NULL DEFAULT '[]';
    ALTER TABLE messages ADD COLUMN tells INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE conversations ADD COLUMN deleted_at BIGINT;
    ALTER TABLE instructions ADD COLUMN overrides TEXT NOT NULL DEFAULT '[]';
    CREATE INDEX memories_unread ON memories (seq) WHERE sensitive IS NULL;
    CREATE INDEX messages_unread ON messages (seq) WHERE sensitive IS NULL AND role = 'user' AND mined = 1;
    CREATE INDEX memories_at_the_core ON memories (app, user_id, updated_at) WHERE core = 1 AND status = 'active';

    CREATE TABLE removals (
        seq {serial}, {owned}, id TEXT NOT NULL, message TEXT NOT NULL, status TEXT NOT NULL, memories TEXT NOT NULL,
        instructions TEXT NOT NULL, orders TEXT NOT NULL, messages TEXT NOT NULL, remainders TEXT NOT NULL,
        created_at BIGINT NOT NULL,
        UNIQUE (app, user_id, id));

    CREATE TABLE edits (
        seq {serial}, {owned}, id TEXT NOT NULL, message TEXT NOT NULL, quote TEXT NOT NULL, action TEXT NOT NULL,
        item TEXT NOT NULL, earlier TEXT NOT NULL, model TEXT NOT NULL, status TEXT NOT NULL,
        created_at BIGINT NOT NULL,
        UNIQUE (app, user_id, id));
    CREATE INDEX edits_by_message ON edits (app, user_id, message);
    CREATE INDEX edits_by_item ON edits (app, user_id, item);

    CREATE TABLE spending (
        {owned}, day BIGINT NOT NULL, calls BIGINT NOT NULL, tokens BIGINT NOT NULL, PRIMARY KEY (day, app, user_id));

    UPDATE jobs SET kind = 'mine' WHERE kind = 'extract';
    DELETE FROM jobs WHERE kind = 'digest';
    CREATE INDEX jobs_aside ON jobs (kind, bulk, seq) WHERE kind <> 'mine'
    """,
    """
    ALTER TABLE conversations ADD COLUMN project TEXT NOT NULL DEFAULT '';
    ALTER TABLE messages ADD COLUMN project TEXT NOT NULL DEFAULT '';
    ALTER TABLE memories ADD COLUMN project TEXT NOT NULL DEFAULT '';
    ALTER TABLE instructions ADD COLUMN project TEXT NOT NULL DEFAULT '';
    ALTER TABLE orders ADD COLUMN project TEXT NOT NULL DEFAULT '';
    CREATE INDEX memories_by_project ON memories (app, user_id, project, updated_at) WHERE project <> '';
    DROP INDEX messages_counted;
    CREATE INDEX messages_counted ON messages (app, user_id, role, created_at, scope, project, conversation, id, hidden)
        WHERE hidden = 0 AND content <> '';

    CREATE TABLE projects (
        seq {serial}, {owned}, id TEXT NOT NULL, marks TEXT NOT NULL, created_at BIGINT NOT NULL,
        UNIQUE (app, user_id, id));

    CREATE TABLE provider_ids (
        {owned}, id TEXT NOT NULL, message TEXT NOT NULL, awaited TEXT NOT NULL, PRIMARY KEY (app, user_id, id));
    CREATE INDEX provider_ids_of_any_user ON provider_ids (id, app);
    DROP INDEX messages_by_reply_id;
    CREATE INDEX messages_by_reply_id ON messages (reply_id, app) WHERE reply_id <> ''
    """,
    """
    ALTER TABLE memories ADD COLUMN author TEXT NOT NULL DEFAULT 'miner';
    UPDATE memories SET author = 'operator' WHERE source <> 'extracted_from_chat';
    ALTER TABLE memories ADD COLUMN wordings TEXT NOT NULL DEFAULT '[]';
    ALTER TABLE instructions ADD COLUMN author TEXT NOT NULL DEFAULT 'miner';
    UPDATE instructions SET author = 'operator' WHERE source <> 'extracted_from_chat';
    ALTER TABLE instructions ADD COLUMN offered INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE messages ADD COLUMN origin TEXT NOT NULL DEFAULT '';
    ALTER TABLE traces ADD COLUMN provider_status INTEGER NOT NULL DEFAULT 0;

    CREATE TABLE counts (
        {owned}, period BIGINT NOT NULL, name TEXT NOT NULL, amount BIGINT NOT NULL,
        PRIMARY KEY (app, user_id, period, name));

    CREATE TABLE passes ({owned}, digest TEXT NOT NULL, expires_at BIGINT NOT NULL, PRIMARY KEY (digest));
    CREATE INDEX passes_by_owner ON passes (app, user_id);

    CREATE TABLE pauses ({owned}, PRIMARY KEY (app, user_id))
    """,
    """
    CREATE INDEX jobs_by_owner ON jobs (app, user_id, bulk, seq);
    CREATE INDEX jobs_in_turn ON jobs (bulk, app, user_id, seq) WHERE kind = 'mine' AND run_at IS NOT NULL;
    CREATE INDEX feedback_by_owner ON feedback (app, user_id);
    CREATE INDEX spending_by_owner ON spending (app, user_id);

    DROP INDEX changes_by_owner;
    CREATE INDEX changes_by_owner ON changes (app, user_id, seq);
    CREATE INDEX changes_by_subject ON changes (subject, kind, seq);
    ALTER TABLE store ADD COLUMN log_floor BIGINT NOT NULL DEFAULT 0
    """,
)


def todays_format() -> int:
    return len(MIGRATIONS)


async def format_of(database: Database, session: Session) -> int:
    if ("store",) not in map(tuple, await session.run(database.list_tables)):
        return 0
    [(version,)] = await session.run("SELECT version FROM store")
    if version > todays_format():
        raise GatewayError(
            f"the data has format {version}, and this version of memory-gateway reads up to {todays_format()}: "
            "upgrade memory-gateway"
        )
    return int(version)


async def migrate(database: Database, tx: Session, up_to: int | None = None) -> None:
    if not (version := await format_of(database, tx)):
        await tx.run("CREATE TABLE store (id TEXT NOT NULL, version INTEGER NOT NULL)")
        await tx.run("INSERT INTO store VALUES (?, 0)", uuid.uuid4().hex)
    for number, script in enumerate(MIGRATIONS[version:up_to], version + 1):
        if number == 4:
            # Step 2 did not always make this index. Step 4 drops it and makes it anew, so any of that name will do.
            await tx.run("CREATE INDEX IF NOT EXISTS messages_counted ON messages (seq) WHERE seq < 0")
        for statement in script.format(serial=database.serial, owned=_OWNED).split(";"):
            await tx.run(statement)
        await tx.run("UPDATE store SET version = ?", number)


def tables(version: int | None = None) -> dict[str, bool]:
    """The tables of users' data, each with whether its rows are numbered."""
    found = re.findall(r"CREATE TABLE (\w+) \(\s*(seq )?", "".join(MIGRATIONS[:version]))
    return {name: bool(seq) for name, seq in found}


async def store_id(session: Session) -> str:
    """Tells this database from any other, so that an index is never used with the wrong one."""
    return str((await session.run("SELECT id FROM store"))[0][0])
