"""Signed jars, made by the JDK's own tools and then tampered with. Messages must be HotSpot's too."""

import subprocess
import zipfile

import pytest

import classloader as cl
from support.builder import ClassBuilder
from support.copies import decrypting, refusals, refusals_on_hotspot, reloading
from support.scenario import Scenario
from support.zips import Item, class_item, manifest, write_zip

A, B, C, TOP = (ClassBuilder(name) for name in ["p/A", "p/B", "p/C", "Top"])
LONG = ClassBuilder("p/" + "Long" * 30)  # Its name wraps in the manifest.
MANIFEST = "META-INF/MANIFEST.MF"

# One JVM signs everything, by the API behind jarsigner: each argument is "in,out,alias,digest".
SIGNER = """
import java.io.*;
import java.security.KeyStore;
import java.util.zip.ZipFile;
import jdk.security.jarsigner.JarSigner;

public class Sign {
    public static void main(String[] jobs) throws Exception {
        char[] password = "secret".toCharArray();
        KeyStore store = KeyStore.getInstance(new File("keys"), password);
        for (String job : jobs) {
            String[] part = job.split(",");
            var protection = new KeyStore.PasswordProtection(password);
            var key = (KeyStore.PrivateKeyEntry) store.getEntry(part[2], protection);
            var signer = new JarSigner.Builder(key).signerName(part[2]).digestAlgorithm(part[3]);
            if (part.length > 4) signer.signatureAlgorithm(part[4]);
            try (var in = new ZipFile(part[0] + ".jar"); var out = new FileOutputStream(part[1] + ".jar")) {
                signer.build().sign(in, out);
            }
        }
    }
}
"""
KEYS = {
    "rsa": ["RSA", "-keysize", "2048"],
    "ec": ["EC"],
    "dsa": ["DSA", "-keysize", "2048"],
    "ed": ["Ed25519"],
    "ed448": ["Ed448"],
    "weak": ["RSA", "-keysize", "512"],
}
SIGNED = {
    "rsa": "a,rsa,SHA-256",
    "ec": "a,ec,SHA-384",
    "dsa": "a,dsa,SHA-512",
    "ed": "a,ed,SHA-256",
    "ed448": "a,ed448,SHA-256",
    "pss": "a,rsa,SHA-256,RSASSA-PSS",
    "weak": "a,weak,SHA-256,SHA256withRSA",
    "sha1": "a,rsa,SHA-1,SHA1withRSA",
    "sha1-digests": "a,rsa,SHA-1",
    "md5": "a,rsa,MD5,MD5withRSA",
    "twice": "rsa,ec,SHA-256",
    "b-rsa": "b,rsa,SHA-512",
    "b-ec": "b,ec,SHA-256",
    "b-twice": "b-ec,rsa,SHA-256",
    "versions": "multi,rsa,SHA-256",
}


@pytest.fixture(scope="module")
def jars(find_jdk, tmp_path_factory):
    """A folder with a.jar, b.jar and each of SIGNED."""
    jdk, folder = find_jdk(17), tmp_path_factory.mktemp("signed")
    write_zip(folder / "a.jar", *map(class_item, [A, LONG, TOP]))
    write_zip(folder / "b.jar", class_item(B))
    versioned = class_item(A, "META-INF/versions/9/")
    write_zip(
        folder / "multi.jar",
        manifest("Manifest-Version: 1.0\nMulti-Release: true\n"),
        class_item(A),
        versioned,
    )
    quick = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
    for alias, algorithm in KEYS.items():
        command = [jdk.tool("keytool"), *(f"-J{option}" for option in quick), "-genkeypair", "-alias", alias]
        command += [
            "-dname",
            f"CN={alias}",
            "-keystore",
            "keys",
            "-storepass",
            "secret",
            "-keyalg",
            *algorithm,
        ]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
    (folder / "Sign.java").write_text(SIGNER)
    jobs = [job.replace(",", f",{name},", 1) for name, job in SIGNED.items()]
    subprocess.run([jdk.java, *quick, "Sign.java", *jobs], cwd=folder, check=True)
    return folder


def contents(jar):
    with zipfile.ZipFile(jar) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def repack(path, files):
    return write_zip(path, *(Item(name, data) for name, data in files.items() if data is not None))


def agreed(ours, referee, paths, names):
    """Loads `names` from each list of `paths`, and gives the errors' messages."""
    scenario = Scenario()
    for loader, jars in paths.items():
        scenario.loader(loader, jars)
        for name in names:
            scenario.load(loader, name)
    expected = referee(scenario)
    different = [f"ours {a}\nJVM  {b}" for a, b in zip(ours(scenario), expected, strict=True) if a != b]
    assert not different, "\n".join(different)
    return {answer.message for answer in expected if answer.error == "SecurityException"}


def test_one_package_under_different_signers(ours, referee, jars):
    firsts = ["a", *(name for name in SIGNED if not name.startswith("b-"))]
    paths = {
        f"{first}+{second}": [jars / f"{first}.jar", jars / f"{second}.jar"]
        for first in firsts
        for second in ["b", "b-rsa", "b-ec", "b-twice"]
    }
    assert agreed(ours, referee, paths, ["p.A", "p.B"])
    assert agreed(ours, referee, paths, ["p.B", "p.A"])


@pytest.mark.parametrize("copying", [reloading, decrypting])
@pytest.mark.parametrize("second", ["b", "b-rsa", "b-ec"])
def test_a_copy_in_memory_keeps_its_signers(jdk, referee, jars, copying, second):
    pair, names = [jars / "rsa.jar", jars / f"{second}.jar"], ["p.A", "p.B"]
    expected = refusals_on_hotspot(referee, pair, names)
    assert any(expected) == (second != "b-rsa")
    with cl.VM(java_home=jdk.home) as vm:
        assert list(refusals(copying(*pair, vm.app), names)) == expected


def test_a_changed_entry_under_each_algorithm(ours, referee, jars, tmp_path):
    changed = bytes(ClassBuilder("p/A").field("added", "I"))
    paths = {}
    for name in SIGNED:
        files = contents(jars / f"{name}.jar")
        entry = "META-INF/versions/9/p/A.class" if name == "versions" else "p/A.class"
        paths[name] = [repack(tmp_path / f"{name}.jar", {**files, entry: changed})]
    messages = agreed(ours, referee, paths, ["p.A", "p.A", "Top"])
    assert "SHA-256 digest error for p/A.class" in messages


def test_a_changed_signature_under_each_algorithm(ours, referee, jars, tmp_path):
    changes = {
        "file": ((".SF",), lambda data: b"X: y\r\n" + data),
        "block": ((".RSA", ".DSA", ".EC"), lambda data: data[:-2] + bytes([data[-2] ^ 1]) + data[-1:]),
    }
    paths = {}
    for name in SIGNED:
        files = contents(jars / f"{name}.jar")
        for part, (suffixes, change) in changes.items():
            entry = next(entry for entry in files if entry.endswith(suffixes))
            changed = {**files, entry: change(files[entry])}
            paths[f"{name} {part}"] = [repack(tmp_path / f"{name}-{part}.jar", changed)]
    assert "cannot verify signature block file META-INF/RSA" in agreed(ours, referee, paths, ["p.A"])


def test_signature_files_that_no_longer_match(ours, referee, jars, tmp_path):
    files = contents(jars / "rsa.jar")
    text, block = files[MANIFEST], files["META-INF/RSA.RSA"]
    main, sections = text.split(b"\r\n\r\n", 1)
    changes = {
        "untouched": {},
        "shaded": {MANIFEST: b"Manifest-Version: 1.0\r\nMain-Class: Top\r\n\r\n"},
        "main attribute added": {MANIFEST: b"X: y\r\n" + text},
        "sections dropped": {MANIFEST: main + b"\r\n\r\n"},
        "section changed": {MANIFEST: text.replace(b"Name: Top.class\r\n", b"Name: Top.class\r\nX: y\r\n")},
        "section repeated": {MANIFEST: text + b"Name: Top.class\r\nX: y\r\n\r\n"},
        "section added": {MANIFEST: text + b"Name: q/\r\nX: y\r\n\r\n"},
        "package section added": {MANIFEST: text + b"Name: p/\r\nSealed: true\r\n\r\n"},
        "line ends changed": {MANIFEST: main + b"\r\n\r\n" + sections.replace(b"Top.class\r", b"Top.class")},
        "no manifest": {MANIFEST: None},
        "no block": {"META-INF/RSA.RSA": None, MANIFEST: b"X: y\r\n"},
        "no signature file": {"META-INF/RSA.SF": None, MANIFEST: b"X: y\r\n"},
        "signature file changed": {"META-INF/RSA.SF": b"X: y\r\n" + files["META-INF/RSA.SF"]},
        "signature changed": {"META-INF/RSA.RSA": block[:-1] + bytes([block[-1] ^ 1])},
        "block is junk": {"META-INF/RSA.RSA": b"junk"},
        "block cut short": {"META-INF/RSA.RSA": block[:-40]},
        "class added": {"p/C.class": bytes(C)},
        "class removed": {"Top.class": None},
    }
    variants = {name: {**files, **change} for name, change in changes.items()}
    shaded = variants["shaded"]
    variants["lower case"] = {name.lower() if "RSA" in name else name: data for name, data in shaded.items()}
    variants["in a folder"] = {name.replace("/RSA", "/old/RSA"): data for name, data in shaded.items()}
    variants["reversed"] = dict(reversed(variants["class added"].items()))
    paths = {name: [repack(tmp_path / f"{name}.jar", variant)] for name, variant in variants.items()}
    messages = agreed(ours, referee, paths, ["p.A", LONG.binary_name, "p.C", "Top"])
    assert "Invalid signature file digest for Manifest main attributes" in messages


@pytest.mark.jdks(17)
def test_load_all_checks_signatures_on_every_thread(jdk, jars, tmp_path):
    changed = {**contents(jars / "rsa.jar"), "Top.class": bytes(ClassBuilder("Top").field("added", "I"))}
    with cl.VM([repack(tmp_path / "changed.jar", changed), jars / "b-rsa.jar"], java_home=jdk.home) as vm:
        result = vm.app.load_all(threads=4)
        assert set(result.classes) == {"p.A", "p.B", LONG.binary_name}
        assert {name: type(error) for name, error in result.errors.items()} == {"Top": cl.SecurityException}
