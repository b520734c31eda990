"""The chat route's frames in words."""

from console.playerbots.chat import packets
from console.playerbots.chat.packets import Message, Opcode, Reader, Whisper
from console.wire.frame import Description, Frame

_SPEAKERS = {packets.SYSTEM: "the server", packets.WHISPERED: "whispered to a person"}


def describe(frame: Frame) -> Description:
    step = frame.meta.get("logon")
    if step:
        return Description(f"logon: {step} (its content is not recorded)")
    try:
        return _packet(Opcode(frame.meta["opcode"]), frame.data)
    except ValueError as error:
        return Description(f"a packet that cannot be read: {error}")


def _packet(opcode: Opcode, body: bytes) -> Description:
    name = opcode.name.lower().replace("_", " ")
    if opcode in packets.WITHHELD:
        return Description(f"{name} (its content is not recorded)")
    if opcode == Opcode.SAY:
        whisper = Whisper.parse(body)
        return Description(f"to {whisper.to}: {whisper.text}", whisper._asdict())
    if opcode in (Opcode.CHAT, Opcode.GM_CHAT):
        message = Message.parse(opcode, body)
        speaker = _SPEAKERS.get(message.kind, f"GUID {message.sender}")
        return Description(f"{speaker}: {message.text or '(empty)'}")
    if opcode == Opcode.ASK_NAME or packets.is_sync(opcode, body):
        return Description("sync: marks the end of what a whisper caused")
    if opcode == Opcode.CHARACTERS:
        listed = [character for character, _ in packets.account_characters(body)]
        return Description(f"the account has {', '.join(each.name for each in listed)}", listed)
    if opcode in (Opcode.NO_SUCH_PLAYER, Opcode.NOTIFICATION, Opcode.INVITE):
        return Description(f"{name}: {Reader(body).string()}")
    return Description(name)
