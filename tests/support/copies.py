"""Loaders that hold a jar in memory, and what they and HotSpot refuse."""

import classloader as cl
from support.scenario import Scenario

KEY = bytes(range(32))


def reloading(first, second, parent):
    return cl.Reloader([first, second], parent).loader


def decrypting(first, second, parent):
    loader = cl.EncryptedClassLoader(cl.encrypt(first, first.with_suffix(".enc"), KEY), KEY, parent)
    loader.addURL(second)
    return loader


def refusals(loader, names):
    """The message of each SecurityException, and None for each class that loads."""
    for name in names:
        try:
            yield loader.loadClass(name) and None
        except cl.SecurityException as error:
            yield str(error)


def refusals_on_hotspot(referee, jars, names):
    scenario = Scenario().loader("test", jars)
    for name in names:
        scenario.load("test", name)
    return [answer.message for answer in referee(scenario)]
