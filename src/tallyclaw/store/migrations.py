"""The schema, as an ordered list. A released entry never changes; `PRAGMA user_version` counts those applied."""

MIGRATIONS: tuple[str, ...] = (
    """
    CREATE TABLE principals (
        id TEXT PRIMARY KEY,
        kind TEXT NOT NULL CHECK (kind IN ('owner', 'guest', 'group'))
    ) STRICT;

    CREATE TABLE chats (
        id TEXT PRIMARY KEY,
        principal TEXT NOT NULL REFERENCES principals,
        title TEXT NOT NULL,
        scope TEXT NOT NULL,
        updated_at REAL NOT NULL
    ) STRICT;
    CREATE INDEX chats_by_principal ON chats (principal, updated_at);

    CREATE TABLE runs (
        id TEXT PRIMARY KEY,
        principal TEXT NOT NULL REFERENCES principals,
        chat TEXT NOT NULL REFERENCES chats ON DELETE CASCADE,
        status TEXT NOT NULL CHECK (
            status IN ('queued', 'running', 'waiting_approval', 'stopping', 'completed', 'failed', 'cancelled')
        ),
        scope TEXT NOT NULL,
        configuration TEXT NOT NULL,
        created_at REAL NOT NULL
    ) STRICT;
    CREATE INDEX runs_by_chat ON runs (chat);
    CREATE UNIQUE INDEX one_active_run ON runs (chat) WHERE status IN ('running', 'waiting_approval', 'stopping');

    CREATE TABLE events (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        run TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
        kind TEXT NOT NULL,
        payload TEXT NOT NULL,
        once TEXT,
        at REAL NOT NULL
    ) STRICT;
    CREATE INDEX events_by_run ON events (run, id);
    CREATE INDEX events_by_kind ON events (kind, at);
    CREATE UNIQUE INDEX events_once ON events (run, once) WHERE once IS NOT NULL;

    CREATE TABLE approvals (
        id TEXT PRIMARY KEY,
        principal TEXT NOT NULL REFERENCES principals,
        run TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
        call_id TEXT NOT NULL,
        kind TEXT NOT NULL,
        tool TEXT NOT NULL,
        arguments TEXT NOT NULL,
        status TEXT NOT NULL CHECK (status IN ('pending', 'approved', 'denied', 'expired')),
        feedback TEXT NOT NULL,
        created_at REAL NOT NULL,
        UNIQUE (run, call_id)
    ) STRICT;

    CREATE TABLE datasets (
        principal TEXT NOT NULL REFERENCES principals,
        key TEXT NOT NULL,
        manifest TEXT NOT NULL,
        imported_at REAL NOT NULL,
        PRIMARY KEY (principal, key)
    ) STRICT;

    CREATE TABLE fingerprints (
        principal TEXT NOT NULL REFERENCES principals,
        path TEXT NOT NULL,
        stamp TEXT NOT NULL,
        fingerprint TEXT NOT NULL,
        PRIMARY KEY (principal, path)
    ) STRICT;

    CREATE TABLE results (
        id TEXT PRIMARY KEY,
        principal TEXT NOT NULL REFERENCES principals,
        chat TEXT REFERENCES chats ON DELETE CASCADE,
        number INTEGER NOT NULL,
        file TEXT NOT NULL,
        record TEXT NOT NULL,
        created_at REAL NOT NULL,
        UNIQUE (chat, number)
    ) STRICT;
    """,
    """
    CREATE TABLE read_answers (
        principal TEXT NOT NULL REFERENCES principals,
        shape TEXT NOT NULL,
        option TEXT NOT NULL,
        choice TEXT NOT NULL,
        PRIMARY KEY (principal, shape, option)
    ) STRICT;

    CREATE TABLE named_datasets (
        principal TEXT NOT NULL REFERENCES principals,
        name TEXT NOT NULL,
        record TEXT NOT NULL,
        PRIMARY KEY (principal, name)
    ) STRICT;
    """,
    """
    ALTER TABLE chats ADD COLUMN is_held INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE runs ADD COLUMN question TEXT NOT NULL DEFAULT '';
    ALTER TABLE runs ADD COLUMN place INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE runs ADD COLUMN is_served INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE runs ADD COLUMN rating INTEGER NOT NULL DEFAULT 0;
    UPDATE runs SET place = rowid, question = coalesce(
        (SELECT json_extract(payload, '$.question') FROM events WHERE run = runs.id AND kind = 'asked'), ''
    );
    UPDATE events SET once = 'answered' WHERE kind = 'answered';
    CREATE INDEX runs_by_status ON runs (status);
    CREATE INDEX approvals_by_status ON approvals (status);
    CREATE INDEX results_by_file ON results (file);
    """,
    """
    CREATE TABLE projects (
        id TEXT PRIMARY KEY,
        principal TEXT NOT NULL REFERENCES principals,
        name TEXT NOT NULL,
        record TEXT NOT NULL,
        UNIQUE (principal, name)
    ) STRICT;

    ALTER TABLE chats ADD COLUMN project TEXT REFERENCES projects;
    ALTER TABLE chats ADD COLUMN packages TEXT NOT NULL DEFAULT '[]';

    CREATE TABLE cells (
        id TEXT PRIMARY KEY,
        principal TEXT NOT NULL REFERENCES principals,
        chat TEXT NOT NULL REFERENCES chats ON DELETE CASCADE,
        record TEXT NOT NULL,
        created_at REAL NOT NULL
    ) STRICT;
    CREATE INDEX cells_by_chat ON cells (chat);
    """,
    """
    ALTER TABLE chats ADD COLUMN parent TEXT REFERENCES chats ON DELETE CASCADE;

    CREATE TABLE ledger (
        id TEXT PRIMARY KEY,
        principal TEXT NOT NULL REFERENCES principals,
        chat TEXT NOT NULL REFERENCES chats ON DELETE CASCADE,
        kind TEXT NOT NULL,
        record TEXT NOT NULL
    ) STRICT;
    CREATE INDEX ledger_by_chat ON ledger (chat, kind);

    CREATE TABLE artifacts (
        id TEXT NOT NULL,
        version INTEGER NOT NULL,
        principal TEXT NOT NULL REFERENCES principals,
        sha256 TEXT NOT NULL,
        receipt TEXT NOT NULL,
        page BLOB NOT NULL,
        PRIMARY KEY (id, version)
    ) STRICT;
    """,
    """
    CREATE TABLE members (
        id TEXT PRIMARY KEY,
        channel TEXT NOT NULL,
        address TEXT NOT NULL,
        role TEXT NOT NULL CHECK (role IN ('owner', 'guest', 'group')),
        name TEXT NOT NULL,
        shared TEXT NOT NULL,
        is_revoked INTEGER NOT NULL,
        joined_at REAL NOT NULL
    ) STRICT;

    CREATE TABLE invitations (
        digest TEXT PRIMARY KEY,
        channel TEXT NOT NULL,
        role TEXT NOT NULL,
        shared TEXT NOT NULL,
        expires_at REAL NOT NULL
    ) STRICT;

    CREATE TABLE inbox (
        channel TEXT NOT NULL,
        id TEXT NOT NULL,
        room TEXT NOT NULL,
        message TEXT,
        tries INTEGER NOT NULL DEFAULT 0,
        at REAL NOT NULL,
        PRIMARY KEY (channel, id)
    ) STRICT;
    CREATE INDEX inbox_waiting ON inbox (channel, room) WHERE message IS NOT NULL;

    CREATE TABLE outbox (
        channel TEXT NOT NULL,
        key TEXT NOT NULL,
        room TEXT NOT NULL,
        content TEXT NOT NULL,
        revision INTEGER NOT NULL DEFAULT 1,
        sent_revision INTEGER NOT NULL DEFAULT 0,
        message_id TEXT NOT NULL DEFAULT '',
        tries INTEGER NOT NULL DEFAULT 0,
        failure TEXT NOT NULL DEFAULT '',
        at REAL NOT NULL,
        PRIMARY KEY (channel, key)
    ) STRICT;
    CREATE INDEX outbox_due ON outbox (channel, room) WHERE revision > sent_revision AND failure = '';

    CREATE TABLE errands (
        run TEXT PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
        channel TEXT NOT NULL,
        asker TEXT NOT NULL,
        asker_name TEXT NOT NULL,
        place TEXT NOT NULL,
        is_answered INTEGER NOT NULL DEFAULT 0,
        at REAL NOT NULL
    ) STRICT;
    CREATE INDEX errands_by_time ON errands (channel, at);
    CREATE INDEX errands_unanswered ON errands (channel, at) WHERE NOT is_answered;

    CREATE TABLE memos (
        channel TEXT NOT NULL,
        key TEXT NOT NULL,
        value TEXT NOT NULL,
        PRIMARY KEY (channel, key)
    ) STRICT;
    """,
    """
    CREATE TABLE skill_versions (
        principal TEXT NOT NULL REFERENCES principals,
        name TEXT NOT NULL,
        number INTEGER NOT NULL,
        record TEXT NOT NULL,
        PRIMARY KEY (principal, name, number)
    ) STRICT;

    CREATE TABLE skill_files (
        digest TEXT PRIMARY KEY,
        content BLOB NOT NULL
    ) STRICT;

    CREATE TABLE skill_uses (
        principal TEXT NOT NULL REFERENCES principals,
        name TEXT NOT NULL,
        run TEXT NOT NULL,
        version INTEGER NOT NULL,
        verdict TEXT NOT NULL,
        steps_saved INTEGER NOT NULL,
        at REAL NOT NULL,
        PRIMARY KEY (principal, name, run)
    ) STRICT;

    CREATE TABLE skill_choices (
        principal TEXT NOT NULL REFERENCES principals,
        chat TEXT UNIQUE REFERENCES chats ON DELETE CASCADE,
        project TEXT UNIQUE REFERENCES projects ON DELETE CASCADE,
        names TEXT NOT NULL
    ) STRICT;
    """,
    """
    ALTER TABLE chats ADD COLUMN modes TEXT NOT NULL DEFAULT '{}';
    """,
    """
    CREATE TABLE router_shifts (
        id INTEGER PRIMARY KEY,
        points TEXT NOT NULL,
        is_weekly INTEGER NOT NULL,
        at REAL NOT NULL,
        reverted_at REAL
    ) STRICT;
    """,
    """
    CREATE TABLE autopilots (
        id TEXT PRIMARY KEY,
        principal TEXT NOT NULL REFERENCES principals,
        name TEXT NOT NULL,
        definition TEXT NOT NULL,
        state TEXT NOT NULL,
        original TEXT,
        seen TEXT,
        UNIQUE (principal, name)
    ) STRICT;

    CREATE TABLE firings (
        id TEXT PRIMARY KEY,
        autopilot TEXT NOT NULL REFERENCES autopilots ON DELETE CASCADE,
        slot TEXT NOT NULL,
        scheduled_for REAL NOT NULL,
        status TEXT NOT NULL,
        run TEXT REFERENCES runs ON DELETE SET NULL,
        is_unread INTEGER NOT NULL DEFAULT 0,
        record TEXT NOT NULL,
        UNIQUE (autopilot, slot)
    ) STRICT;
    CREATE INDEX firings_by_autopilot ON firings (autopilot);
    CREATE INDEX firings_by_run ON firings (run);
    CREATE INDEX firings_open ON firings (autopilot) WHERE status IN ('queued', 'running');
    CREATE INDEX firings_unread ON firings (autopilot) WHERE is_unread;
    CREATE INDEX chats_by_parent ON chats (parent);

    ALTER TABLE approvals ADD COLUMN expires_at REAL;

    CREATE TABLE letters (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        channel TEXT NOT NULL,
        autopilot TEXT NOT NULL REFERENCES autopilots ON DELETE CASCADE,
        subject TEXT NOT NULL,
        room TEXT NOT NULL,
        thread TEXT NOT NULL,
        content TEXT NOT NULL,
        state TEXT NOT NULL DEFAULT 'waiting',
        problem TEXT NOT NULL DEFAULT '',
        at REAL NOT NULL,
        UNIQUE (subject, channel, room, thread)
    ) STRICT;
    CREATE INDEX letters_open ON letters (channel) WHERE state IN ('waiting', 'posted');
    CREATE INDEX letters_by_autopilot ON letters (autopilot);
    """,
    """
    CREATE TABLE timeline (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        at REAL NOT NULL,
        origin TEXT NOT NULL,
        kind TEXT NOT NULL,
        severity TEXT NOT NULL,
        title TEXT NOT NULL,
        agent TEXT NOT NULL,
        session TEXT NOT NULL,
        chat TEXT REFERENCES chats ON DELETE CASCADE,
        autopilot TEXT REFERENCES autopilots ON DELETE CASCADE,
        words TEXT NOT NULL,
        detail TEXT NOT NULL
    ) STRICT;
    CREATE INDEX timeline_by_origin ON timeline (origin);
    CREATE INDEX timeline_by_chat ON timeline (chat) WHERE chat IS NOT NULL;
    CREATE INDEX timeline_by_autopilot ON timeline (autopilot) WHERE autopilot IS NOT NULL;

    CREATE TABLE timeline_marks (event INTEGER NOT NULL, change INTEGER NOT NULL) STRICT;
    INSERT INTO timeline_marks VALUES (0, 0);

    CREATE TABLE changes (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        source TEXT NOT NULL,
        subject TEXT NOT NULL,
        status TEXT NOT NULL DEFAULT '',
        event INTEGER NOT NULL DEFAULT 0,
        at REAL NOT NULL DEFAULT ((julianday('now') - 2440587.5) * 86400)
    ) STRICT;
    CREATE TRIGGER change_noted AFTER INSERT ON changes
    BEGIN UPDATE changes SET event = coalesce((SELECT seq FROM sqlite_sequence WHERE name = 'events'), 0)
    WHERE id = new.id; DELETE FROM changes WHERE id <= new.id - 10000; END;
    CREATE TRIGGER approval_settled AFTER UPDATE OF status ON approvals WHEN new.status != old.status
    BEGIN INSERT INTO changes (source, subject, status) VALUES ('approval', new.id, new.status); END;
    CREATE TRIGGER firing_made AFTER INSERT ON firings WHEN new.status != 'queued'
    BEGIN INSERT INTO changes (source, subject, status) VALUES ('firing', new.id, new.status); END;
    CREATE TRIGGER firing_moved AFTER UPDATE OF status ON firings WHEN new.status != old.status
    BEGIN INSERT INTO changes (source, subject, status) VALUES ('firing', new.id, new.status); END;
    CREATE TRIGGER blocker_entered AFTER INSERT ON ledger
    WHEN new.kind = 'readiness'
    OR new.kind IN ('plan', 'finding', 'validation', 'review') AND instr(new.record, '"block')
    BEGIN INSERT INTO changes (source, subject) VALUES (new.kind, new.id); END;

    CREATE TABLE audit (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        at REAL NOT NULL,
        method TEXT NOT NULL,
        outcome TEXT NOT NULL,
        record TEXT NOT NULL
    ) STRICT;
    CREATE INDEX audit_by_weight ON audit ((outcome != 'refused' AND json_extract(record, '$.is_write')));
    """,
    """
    CREATE TABLE whereabouts (home TEXT NOT NULL) STRICT;
    """,
)
