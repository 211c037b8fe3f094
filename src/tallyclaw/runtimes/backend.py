"""A runtime as the exit sees it: a model whose reply is its next calls, or its answer."""

import json
from dataclasses import asdict
from itertools import takewhile

from tallyclaw.models.backend import Completion
from tallyclaw.models.drafts import Drafts
from tallyclaw.models.events import ReasoningDrafted, RequestSent, TextDrafted, TokensUsed
from tallyclaw.models.messages import Reply, Request, ToolReply
from tallyclaw.models.names import ModelName
from tallyclaw.models.protocol import Traits
from tallyclaw.runtimes.protocol import Thinker
from tallyclaw.runtimes.retelling import Retold
from tallyclaw.runtimes.switchboard import Line, Switchboard
from tallyclaw.runtimes.turn import Finished, IsWanted, Said
from tallyclaw.settings import Settings
from tallyclaw.store.events import Emit
from tallyclaw.store.files import FileStore
from tallyclaw.threads import in_thread

WINDOW = 128_000


class RuntimeBackend:
    def __init__(
        self,
        name: ModelName,
        thinker: Thinker,
        board: Switchboard,
        settings: Settings,
        emit: Emit,
        files: FileStore,
        is_wanted: IsWanted,
    ) -> None:
        self._name = name
        self._thinker = thinker
        self._board = board
        self._settings = settings
        self._emit = emit
        self._files = files
        self._is_wanted = is_wanted
        self._waiting: Line | None = None

    async def traits(self) -> Traits:
        return Traits(str(self._name), WINDOW, self._settings.privacy, takes_tools_once=True)

    async def complete(self, request: Request) -> Completion:
        board, line = self._board, await self._line_for(request)
        drafts, said = Drafts(self._emit, shown=request.draft), list[str]()

        def hear(piece: Said) -> None:
            drafts.add(ReasoningDrafted if piece.is_reasoning else TextDrafted, piece.text)
            said.append(piece.text * (not piece.is_reasoning))

        try:
            outcome = await board.run(board.listen(line, hear))
        except BaseException:
            await board.run(board.drop(line))
            raise
        drafts.flush()
        if isinstance(outcome, Finished):
            counts = {name: value for name, value in asdict(outcome).items() if name != "text"}
            return Completion(Reply(text=outcome.text), TokensUsed(model=str(self._name), **counts))
        self._waiting = line
        # A runtime counts its tokens only at the end.
        unknown = TokensUsed(model=str(self._name), input_tokens=0, output_tokens=0, cost=0)
        return Completion(Reply(text="".join(said), calls=(*outcome,)), unknown)

    async def close(self) -> None:
        if line := self._waiting:
            self._waiting = None
            await self._board.run(self._board.hold(line, self._is_wanted))

    async def _line_for(self, request: Request) -> Line:
        board = self._board
        latest = takewhile(lambda each: isinstance(each, ToolReply), reversed(request.messages))
        replies = [each for each in latest if isinstance(each, ToolReply)]
        if replies:
            await record_handover(
                self._name,
                self._files,
                self._emit,
                [{"name": each.name, "text": each.text.full} for each in reversed(replies)],
            )
            if line := await board.run(board.resume(replies, request, self._settings.privacy)):
                await self._let_go(but_not=line)
                return line
        await self._let_go()
        chat, tools = asdict(Retold.of(request.messages)), [*map(asdict, request.tools)]
        await record_handover(
            self._name, self._files, self._emit, {"instructions": request.instructions.full, **chat, "tools": tools}
        )
        return await board.run(board.begin(self._thinker, self._name.name, request, self._settings, self._emit))

    async def _let_go(self, but_not: Line | None = None) -> None:
        line, self._waiting = self._waiting, None
        if line and line is not but_not:
            await self._board.run(self._board.drop(line))


async def record_handover(name: ModelName, files: FileStore, emit: Emit, handed_over: object) -> None:
    """Another program makes the requests, so what we gave it is our record of what left."""
    body = json.dumps(handed_over, ensure_ascii=False).encode(errors="replace")
    emit(RequestSent(model=str(name), url=name.provider, body=await in_thread(files.add, body), size=len(body)))
