"""Working through the inbox: a stranger is turned away, a command obeyed, a file taken in, a question put in line."""

import asyncio
import logging
import time
from itertools import takewhile

from tallyclaw.channels.autopilots import follow_newer_files
from tallyclaw.channels.commands import HELP, is_command, is_still_to_decide, may_decide, obey
from tallyclaw.channels.conversation import Conversation
from tallyclaw.channels.files import described, offer_doubts, take_in
from tallyclaw.channels.office import Office
from tallyclaw.channels.protocol import Incoming
from tallyclaw.channels.workers import work_through
from tallyclaw.errors import StoreError, TallyclawError, UsageError
from tallyclaw.sources.finding import Source
from tallyclaw.store.database import start_of_today
from tallyclaw.store.mail import Errand
from tallyclaw.threads import in_thread
from tallyclaw.wishes import Wishes

GATHERING_SECONDS = 1.0
"""Files that are sent together, and the words that go with them, arrive as several messages."""
MOST_GATHERED = 20
MOST_TRIES = 5
"""A message may itself be what brings the server down."""
NOTICE_SECONDS = 600
_YES, _NO = {"yes", "y", "ok", "allow", "approve"}, {"no", "n", "decline", "deny"}

logger = logging.getLogger(__name__)


class Reception:
    def __init__(self, office: Office) -> None:
        self._office = office
        self._mail = office.mail
        self._post = office.post

    async def run(self) -> None:
        await work_through(self._mail.inbox.rooms, self._serve)

    async def _serve(self, room: str) -> None:
        while messages := self._together(room):
            if messages[0].attachments and self._office.people.person(self._mail.channel, messages[0].sender):
                await asyncio.sleep(GATHERING_SECONDS)
                messages = self._together(room)
            first, key = messages[0], f"reply {messages[0].id}"
            try:
                reply = await self._handle(messages, key)
            except StoreError:
                raise
            except TallyclawError as error:
                reply = self._office.for_anyone(str(error))
            except Exception:
                logger.exception("A message could not be handled", extra={"facts": {"channel": self._mail.channel}})
                reply = "Something went wrong with that message. The server's log has the details."
            with self._mail.transaction():
                self._post.say(first.place, key, reply)
                self._finish(messages)

    def _together(self, room: str) -> list[Incoming]:
        """The room's next message. With a file, also the sender's next files, and one message with words."""
        waiting = [*map(Incoming.model_validate_json, self._mail.inbox.waiting(room, MOST_GATHERED))]
        together = waiting[:1]
        for each in takewhile(lambda each: each.sender == waiting[0].sender and not is_command(each.text), waiting[1:]):
            has_words = any(earlier.text for earlier in together)
            if (
                not together[-1].attachments
                or (each.text and has_words)
                or each.place.thread != waiting[0].place.thread
            ):
                break
            together.append(each)
        return together

    async def _handle(self, messages: list[Incoming], key: str) -> str:
        """Gives the reply, if it has one that is only words."""
        first, office = messages[0], self._office
        if self._mail.inbox.count_try(first.id) > MOST_TRIES:
            return "I could not get through that message. Please send it again."
        speaker = office.people.speaker(self._mail.channel, first)
        if not (speaker and speaker.person.role == "owner") and (
            joined := office.people.redeem(self._mail.channel, first)
        ):
            self._mail.memos.set("room", joined.id, to=first.place.room)
            return f"Welcome. {HELP}"
        if not speaker:
            self._turn_away(first)
            return ""
        if not first.place.is_group:
            self._mail.memos.set("room", speaker.person.id, to=first.place.room)
        return await self._hear(Conversation(office, speaker, first.place), messages, key)

    async def _hear(self, conversation: Conversation, messages: list[Incoming], key: str) -> str:
        place, text = conversation.place, "".join(each.text for each in messages).strip()
        pending = conversation.pending
        # To a question with no options, a number is just the answer.
        if not (pending and pending.kind == "question" and not pending.options):
            text = self._post.meaning(place, text, lambda value: is_still_to_decide(self._office.app, value))
        attachments = [attachment for each in messages for attachment in each.attachments]
        if not attachments and is_command(text) and not (pending and text in pending.options and text[0] != "/"):
            return await obey(conversation, key, text)
        if not (text or attachments):
            return "I can read words and files, but not that."
        if added := [await take_in(conversation, each) for each in attachments]:
            catalog = await in_thread(conversation.app.catalog, added)
            # The owner may have withdrawn something meanwhile.
            if not (speaker := self._office.people.speaker(self._mail.channel, messages[0])):
                return ""
            conversation = Conversation(self._office, speaker, place)
            chat = conversation.open(text or attachments[0].name, added)
            self._post.say(place, f"{key} autopilots", await in_thread(follow_newer_files, conversation, added))
            if not text:
                lines = ["I have read:", *described(catalog), "", "What would you like to know?"]
                self._post.say(place, key, "\n".join(lines))
                offer_doubts(self._post, place, chat.id, catalog)
                return ""
        with self._mail.transaction():
            self._finish(messages)
            return self._ask(conversation, text, added)

    def _ask(self, conversation: Conversation, text: str, added: list[Source]) -> str:
        supervisor, person, pending = self._office.supervisor, conversation.speaker.person, conversation.pending
        if pending and may_decide(conversation, pending) and not added:
            word = text.lower().rstrip(".!")
            is_question = pending.kind == "question"
            feedback = text if is_question or word not in _YES | _NO else ""
            supervisor.settle(pending.id, approve=is_question or word in _YES, feedback=feedback)
            return ""
        quota = conversation.app.settings.guests.questions_per_day
        if person.role != "owner" and self._mail.errands.count_since(person.id, start_of_today()) >= quota:
            raise UsageError(f"You have asked today's {quota} questions. Ask again tomorrow.")
        if pending and may_decide(conversation, pending):
            # It was asked of other files.
            supervisor.stop(pending.run_id)
        chat = conversation.open(text)
        place = conversation.place
        asked_in = {"channel": self._mail.channel, "room": place.room, "thread": place.thread}
        wishes = Wishes(modes_for_once={"attended": True}, asked_in=asked_in)
        run = conversation.app.enqueue(text, chat.id, [*map(Source.restored, chat.scope)], wishes=wishes)
        self._mail.errands.add(Errand(run.id, person.id, person.name, place.model_dump_json(), time.time()))
        supervisor.wake()
        waits_for_the_owner = pending and not may_decide(conversation, pending)
        return "That is next. The last request still waits for my owner; /stop withdraws both." * bool(
            waits_for_the_owner
        )

    def _turn_away(self, message: Incoming) -> None:
        """Not at every message, or a stranger could use up what the platform lets the bot send."""
        key = f"stranger {message.sender} {message.place.room} {time.time() // NOTICE_SECONDS:.0f}"
        where = "in a private chat" if message.place.is_group else "here"
        self._post.say(
            message.place,
            key,
            f"This is a private assistant, and you are not paired with it. Ask its owner for an invitation, "
            f"and send its pairing code {where}. A code works once, and expires. Your id is {message.sender}.",
        )

    def _finish(self, messages: list[Incoming]) -> None:
        for message in messages:
            self._mail.inbox.finish(message.id)
