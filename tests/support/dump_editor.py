"""Takes the recorded GPU core dumps apart, and puts others together from their parts."""

import lzma
import struct
from dataclasses import dataclass, replace
from pathlib import Path

DUMPS = Path(__file__).resolve().parents[1] / "dumps"
SECTION_HEADER = struct.Struct("<IIQQQQIIQQ")
SYMBOL = struct.Struct("<IBBHQQ")

# Section types: ELF's own, and then a dump's.
SYMTAB, STRTAB, RELA = 2, 3, 4
MEMORY, REGISTERS, IMAGE, CALLERS, DEVICES, CONTEXTS, SMS, GRIDS, BLOCKS, WARPS, THREADS = (
    0x80000000 + number for number in (2, 5, 7, 8, 9, 10, 11, 12, 13, 14, 15)
)

ILLEGAL_ADDRESS = 14
LOADED_AT = 0x7F0000000000


@dataclass
class Section:
    type: int
    link: int = 0
    info: int = 0
    row_size: int = 0
    data: bytes = b""
    hole: int = 0  # bytes after `data` that take no room on the disk

    def rows(self) -> list[bytes]:
        return [
            self.data[at : at + self.row_size] for at in range(0, len(self.data), self.row_size)
        ]

    def set(self, row: int, offset: int, layout: str, *values: int) -> None:
        data = bytearray(self.data)
        struct.pack_into("<" + layout, data, row * self.row_size + offset, *values)
        self.data = bytes(data)


def recorded(name: str) -> bytes:
    return lzma.decompress((DUMPS / f"{name}.core.xz").read_bytes())


def section_headers(elf: bytes) -> list[tuple[int, ...]]:
    (start,) = struct.unpack_from("<Q", elf, 40)
    (count,) = struct.unpack_from("<H", elf, 60)
    return [SECTION_HEADER.unpack_from(elf, start + 64 * index) for index in range(count)]


class Dump:
    """Sections keep their numbers, and lose their names."""

    def __init__(self, name: str) -> None:
        elf = recorded(name)
        self.header = elf[:64]
        self.sections = [
            Section(kind, link, info, row_size, elf[offset : offset + size])
            for _, kind, _, _, offset, size, link, info, _, row_size in section_headers(elf)
        ]
        self.names = len(self.sections) - 1

    def first(self, kind: int) -> Section:
        return next(each for each in self.sections if each.type == kind and each.data)

    def number(self, section: Section) -> int:
        return next(index for index, each in enumerate(self.sections) if each is section)

    def add(self, section: Section) -> int:
        self.sections.append(section)
        return len(self.sections) - 1

    def add_device(self, other: "Dump") -> None:
        """The other dump's device becomes device 1."""
        devices, shift = self.first(DEVICES), len(self.sections)
        root, their_root = self.number(devices), other.number(other.first(DEVICES))
        devices.data += other.first(DEVICES).data
        devices.set(1, 24, "I", 1)
        for each in other.sections:
            if each.link == their_root:
                self.add(replace(each, link=root, info=1))
            else:
                self.add(replace(each, link=each.link + shift) if each.link else Section(0))

    def fault_at(self, addresses: list[int], exception: int = ILLEGAL_ADDRESS) -> None:
        """One SM faults at each address, in a warp that has exited."""
        self.first(SMS).data = b"".join(
            struct.pack("<IIIIQ24x", number, 0, exception, 1, address)
            for number, address in enumerate(addresses)
        )

    def save(self, path: str) -> str:
        headers = []
        with open(path, "wb") as file:
            file.seek(64)
            for each in self.sections:
                size = len(each.data) + each.hole
                place = (file.tell(), size, each.link, each.info, 1, each.row_size)
                headers.append(SECTION_HEADER.pack(0, each.type, 0, 0, *place))
                file.write(each.data + bytes(-size % 8))
                if each.hole:
                    file.seek(each.hole, 1)
            start = file.tell()
            # As in a large dump, the first section holds the count and the names' section.
            headers[0] = SECTION_HEADER.pack(0, 0, 0, 0, 0, len(headers), self.names, 0, 0, 0)
            file.write(b"".join(headers))
            file.seek(0)
            file.write(self.header[:40] + struct.pack("<Q", start) + self.header[48:60])
            file.write(struct.pack("<HH", 0, 0xFFFF))
        return path


def on_every_sm() -> Dump:
    """As when a full H200 faults: 132 SMs, each with two blocks of 32 warps, of which one warp is
    marked. Like the real one, it has some 845,000 sections and 127 MB."""
    dump = Dump("gather")
    sms, blocks, warps = dump.first(SMS), dump.first(BLOCKS), dump.first(WARPS)
    threads = [each for each in dump.sections if each.type == THREADS]
    (healthy, marked), block_row = warps.rows(), replace(blocks)
    sms.data = sms.rows()[blocks.info] * 132
    blocks.data = b""
    sm_table, registers = dump.number(sms), Section(REGISTERS, row_size=4, data=bytes(64))
    for sm in range(132):
        rows = replace(block_row, link=sm_table, info=sm, data=block_row.data * 2)
        rows.set(0, 8, "I", sm)
        block_table = dump.add(rows)
        for block in range(2):
            faulty = [block == 0 and warp == 1 for warp in range(32)]
            data = b"".join(marked if each else healthy for each in faulty)
            warp_table = dump.add(replace(warps, link=block_table, info=block, data=data))
            for warp in range(32):
                table = dump.add(replace(threads[faulty[warp]], link=warp_table, info=warp))
                dump.sections += [Section(CALLERS, table, lane, 24) for lane in range(32)]
                dump.sections += [registers] * 67
    dump.sections[dump.names].hole = 20 << 20
    return dump


def load(cubin: bytes) -> tuple[bytes, dict[str, range]]:
    """Gives each function an address, as the driver does, and says where its instructions are."""
    headers = section_headers(cubin)
    (start,) = struct.unpack_from("<Q", cubin, 40)
    image = bytearray(cubin)
    addresses = {}
    for index, header in enumerate(headers):
        if header[2] & 4:  # it holds code
            addresses[index] = LOADED_AT + header[4]
            struct.pack_into("<Q", image, start + 64 * index + 16, addresses[index])

    table = next(header for header in headers if header[1] == SYMTAB)
    values, functions = [], {}
    for at in range(table[4], table[4] + table[5], SYMBOL.size):
        name, info, other, section, value, size = SYMBOL.unpack_from(cubin, at)
        values.append(value + addresses.get(section, 0))
        SYMBOL.pack_into(image, at, name, info, other, section, values[-1], size)
        if section in addresses and size and value == 0:
            text = cubin[headers[table[6]][4] + name :].partition(b"\0")[0].decode()
            functions[text] = range(values[-1], values[-1] + size, 16)

    for _, kind, _, _, offset, size, _, target, _, row_size in headers:
        if kind in (RELA, 9) and target not in addresses:  # 9 keeps its addend in place
            for at in range(offset, offset + size, row_size):
                place, how, symbol = struct.unpack_from("<QII", cubin, at)
                place += headers[target][4]
                if how == 2:  # a whole address
                    (addend,) = struct.unpack_from("<q", cubin, at + 16 if kind == RELA else place)
                    struct.pack_into("<Q", image, place, values[symbol] + addend)
    return bytes(image), functions


def rename(cubin: bytes, old: bytes, new: bytes) -> bytes:
    """Renames a symbol. The symbols' names move to the end of the file, to make room."""
    headers = section_headers(cubin)
    table = next(header for header in headers if header[1] == SYMTAB)
    offset, size = headers[table[6]][4:6]
    image = bytearray(cubin + cubin[offset : offset + size] + new + b"\0")
    (start,) = struct.unpack_from("<Q", cubin, 40)
    struct.pack_into("<QQ", image, start + 64 * table[6] + 24, len(cubin), size + len(new) + 1)
    for at in range(table[4], table[4] + table[5], SYMBOL.size):
        if cubin.startswith(old + b"\0", offset + SYMBOL.unpack_from(cubin, at)[0]):
            struct.pack_into("<I", image, at, size)
    return bytes(image)
