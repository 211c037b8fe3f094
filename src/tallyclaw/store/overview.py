"""What the cockpit asks about every principal's runs at once."""

import sqlite3

from tallyclaw.store.database import Database
from tallyclaw.store.timeline import ABOUT_A_CHAT

_LONGEST_TEXT = 5_000


class Overview:
    def __init__(self, database: Database) -> None:
        self._database = database

    def runs(self, most: int, troubled_since: float) -> list[sqlite3.Row]:
        """The newest first: all that are open, the latest, each recent chat's last, and those that had trouble."""
        sql = f"""
            WITH blockers AS MATERIALIZED (
                SELECT run, payload, max(id) FROM events WHERE kind = 'blocked' AND at >= ?2 GROUP BY +run
            ), held_plans AS MATERIALIZED (
                SELECT DISTINCT json_extract(record, '$.run_id') AS run FROM changes
                CROSS JOIN ledger ON ledger.id = subject WHERE source = 'plan' AND at >= ?2
            ), wanted AS (
                SELECT id FROM runs WHERE status IN ('queued', 'running', 'waiting_approval', 'stopping')
                UNION SELECT * FROM (SELECT id FROM runs ORDER BY rowid DESC LIMIT ?1)
                UNION SELECT * FROM (
                    SELECT id FROM runs WHERE status = 'failed' AND created_at >= ?2
                    AND NOT EXISTS (SELECT 1 FROM firings WHERE run = runs.id) ORDER BY rowid DESC LIMIT ?1
                )
                UNION SELECT * FROM (
                    SELECT (SELECT id FROM runs WHERE chat = chats.id ORDER BY place DESC LIMIT 1) FROM chats
                    WHERE principal = 'owner' AND +parent IS NULL ORDER BY updated_at DESC LIMIT ?1
                )
                UNION SELECT run FROM blockers UNION SELECT run FROM held_plans
            )
            SELECT runs.id, runs.status, runs.created_at, runs.principal, {ABOUT_A_CHAT}, title, is_held,
                substr(question, 1, {_LONGEST_TEXT}) AS question, errands.channel, firings.autopilot,
                (SELECT name FROM autopilots WHERE id = firings.autopilot) AS autopilots_name,
                json_extract(configuration, '$.assistant') AS assistant,
                json_extract(configuration, '$.models[0]') AS model,
                ended.at AS ended_at, json_extract(ended.payload, '$.cause') AS cause,
                substr(json_extract(answered.payload, '$.text'), 1, {_LONGEST_TEXT}) AS answer,
                (SELECT at FROM events WHERE run = runs.id ORDER BY id DESC LIMIT 1) AS active_at,
                (
                    SELECT at FROM events WHERE runs.status = 'running' AND run = runs.id AND +kind = 'taken_up'
                    ORDER BY id DESC LIMIT 1
                ) AS taken_up_at,
                (SELECT payload FROM blockers WHERE run = runs.id) AS blocker,
                runs.id IN held_plans AS had_a_held_plan,
                EXISTS (SELECT 1 FROM runs AS later WHERE chat = runs.chat AND place > runs.place) OR EXISTS (
                    SELECT 1 FROM firings AS later
                    WHERE autopilot = firings.autopilot AND later.rowid > firings.rowid AND run IS NOT NULL
                ) AS is_followed_up
            FROM wanted CROSS JOIN runs ON runs.id = wanted.id CROSS JOIN chats ON chats.id = runs.chat
            LEFT JOIN errands ON errands.run = runs.id
            LEFT JOIN firings ON firings.run = runs.id
            LEFT JOIN events AS ended ON ended.run = runs.id AND ended.once = 'ended'
            LEFT JOIN events AS answered ON answered.run = runs.id AND answered.once = 'answered'
            WHERE coalesce(parent, chats.id) = chats.id ORDER BY runs.rowid DESC
        """
        return self._database.rows(sql, most, troubled_since)

    def asked_at(self) -> dict[str, float]:
        """Of each pending approval."""
        return dict(map(tuple, self._database.rows("SELECT id, created_at FROM approvals WHERE status = 'pending'")))

    def spent(self, since: float, until: float) -> tuple[float, int, bool]:
        """Dollars, tokens, and whether some price is unknown."""
        sql = """
            SELECT total(json_extract(payload, '$.cost')),
                total(json_extract(payload, '$.input_tokens') + json_extract(payload, '$.output_tokens')),
                total(json_extract(payload, '$.cost') IS NULL)
            FROM events WHERE kind = 'tokens_used' AND at >= ? AND at < ?
        """
        dollars, tokens, unpriced = self._database.rows(sql, since, until)[0]
        return dollars, int(tokens), bool(unpriced)
