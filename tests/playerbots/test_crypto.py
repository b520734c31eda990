"""SRP6 and the header cipher against wow-srp, since the sandbox shares our code."""

import random

import pytest

from console.playerbots.chat import crypto

wow_srp = pytest.importorskip("wow_srp")


def test_another_implementation_accepts_our_logons():
    # One secret in 256 starts with a zero byte, which the session key treats specially.
    group = bytes([wow_srp.generator()]), bytes(wow_srp.large_safe_prime())
    for number in range(1500):
        account, password = f"gm{number}", f"Secret-{number}"
        proof = wow_srp.SrpVerifier.from_username_and_password(account, password).into_proof()
        challenge = crypto.Challenge(bytes(proof.server_public_key()), *group, bytes(proof.salt()))
        public, key = crypto.answer_challenge(account, password, challenge)
        ours, expected = crypto.proofs(account, challenge, public, key)
        server, theirs = proof.into_server(public, ours)
        assert (bytes(server.session_key()), bytes(theirs)) == (key, expected)


def test_another_implementation_reads_our_headers_and_we_read_its():
    rng = random.Random(2)
    key, client_seed, seed = rng.randbytes(40), rng.randbytes(4), wow_srp.WrathProofSeed()
    digest = crypto.session_digest("gm", client_seed, seed.seed().to_bytes(4, "little"), key)
    server = seed.into_server_header_crypto("gm", key, digest, crypto.number(client_seed))
    sending = crypto.HeaderCipher(crypto.CLIENT_HEADERS, key)
    receiving = crypto.HeaderCipher(crypto.SERVER_HEADERS, key)
    for _ in range(100):
        size, opcode = rng.randrange(4, 0x8000), rng.randrange(0x500)
        header = size.to_bytes(2, "big") + opcode.to_bytes(4, "little")
        assert server.decrypt_client_header(sending.apply(header)) == (size, opcode)
        assert receiving.apply(bytes(server.encrypt_server_header(size, opcode))) == header[:4]
