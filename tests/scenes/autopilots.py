from wire import call, query, say


def reply(body):
    *_, before, last = body["messages"]
    if last["content"] == "Send me this every Monday at 9":
        return call("autopilot_add", cron="0 9 * * 1", zone="Europe/Berlin", name="Monday fares")
    if last["content"] == "What do the fares come to?":
        return query("SELECT sum(fare) AS takings FROM rides")
    return say("The fares come to 1,234.") if "AS takings" in str(before.get("tool_calls")) else None
