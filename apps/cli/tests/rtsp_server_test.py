"""A camera for the tests: it serves H.264 by RTSP on loopback, and can drop its clients."""

import socket
import struct
import threading
import time

DESCRIPTION = "v=0\r\no=- 0 0 IN IP4 127.0.0.1\r\ns=camera\r\nt=0 0\r\nm=video 0 RTP/AVP 96\r\n"
DESCRIPTION += "a=rtpmap:96 H264/90000\r\na=fmtp:96 packetization-mode=1\r\na=control:video\r\n"
DELIMITER = b"\0\0\0\1\x09"
NTP_EPOCH = 2208988800  # the seconds from 1900 to 1970


class RtspCamera:
    def __init__(self, h264, rate):
        """`h264` is a raw stream with access unit delimiters, whose units fit in a packet each."""
        self.frames = [
            [unit.rstrip(b"\0") for unit in frame.split(b"\0\0\1")[1:]] for frame in h264.split(DELIMITER)[1:]
        ]
        self.rate = rate
        self.plays = 0
        self.is_up = True
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.host = f"127.0.0.1:{self.listener.getsockname()[1]}"
        self.address = f"{self.host}/camera"
        threading.Thread(target=self.accept, daemon=True).start()

    def close(self):
        self.is_up = False
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()

    def accept(self):
        try:
            while True:
                threading.Thread(target=self.serve, args=[self.listener.accept()[0]], daemon=True).start()
        except OSError:
            pass

    def serve(self, client):
        with client, client.makefile("rb") as lines:
            try:
                while self.is_up and (request := list(iter(lambda: lines.readline().strip(), b""))):
                    client.sendall(self.answer(request))
                    if request[0].startswith(b"PLAY"):
                        self.play(client)
            except OSError:
                pass

    def answer(self, request):
        number = next(line for line in request if line.startswith(b"CSeq")).decode()
        body = DESCRIPTION if request[0].startswith(b"DESCRIBE") else ""
        transport = "Transport: RTP/AVP/TCP;unicast;interleaved=0-1\r\n" * request[0].startswith(b"SETUP")
        head = f"RTSP/1.0 200 OK\r\n{number}\r\nSession: 1\r\n{transport}Content-Length: {len(body)}\r\n"
        return f"{head}\r\n{body}".encode()

    def send(self, client, frame, packet):
        """Returns the number of the next packet."""
        units = self.frames[frame % len(self.frames)]
        for number, unit in enumerate(units, packet):
            marker = 0x80 * (unit is units[-1])
            head = struct.pack(">BBHII", 0x80, marker | 96, number % 65536, frame * 90000 // self.rate, 1)
            client.sendall(b"$\0" + struct.pack(">H", len(head + unit)) + head + unit)
        return packet + len(units)

    def play(self, client):
        self.plays += 1
        start = time.monotonic()
        frame = packet = 0
        while self.is_up:
            packet = self.send(client, frame, packet)
            frame += 1
            time.sleep(max(0, start + frame / self.rate - time.monotonic()))


class ClockedCamera(RtspCamera):
    """Takes frame N at `epoch` + N / rate, sends it `delay` seconds later, and says so in sender reports."""

    def __init__(self, h264, rate, epoch, delay, clock_error=0):
        self.epoch, self.delay, self.clock_error = epoch, delay, clock_error
        super().__init__(h264, rate)

    def play(self, client):
        frame, packet = int((time.time() - self.epoch - self.delay) * self.rate) + 1, 0
        while self.is_up:
            taken = self.epoch + frame / self.rate
            time.sleep(max(0, taken + self.delay - time.time()))
            if frame % self.rate == 0 or packet == 0:
                ntp = round((taken + self.clock_error + NTP_EPOCH) * 2**32) % 2**64
                report = struct.pack(">BBHIQIII", 0x80, 200, 6, 1, ntp, frame * 90000 // self.rate, packet, 0)
                client.sendall(b"$\1" + struct.pack(">H", len(report)) + report)
            packet = self.send(client, frame, packet)
            frame += 1
