"""What `cmake --install` and CPack make of the build that holds the program, and the files for deploying it."""
import os
import re
import shutil
import tempfile
import unittest
from pathlib import Path

import yaml

from harness import PROGRAM, ROOT, output_of

BUILD = Path(PROGRAM).resolve().parent
EXAMPLE = ROOT / "examples/calibrate"


def like_this_build():
    """With the same flags, the example links to the library, and ccache has all of the library's objects."""
    wanted = r"CMAKE_(?:BUILD_TYPE|COMPILE_WARNING_AS_ERROR|CXX_COMPILER(?:_LAUNCHER)?|(?:CXX|EXE_LINKER)_FLAGS\w*)"
    cache = (BUILD / "CMakeCache.txt").read_text()
    return ["-GNinja", *(f"-D{line}" for line in re.findall(rf"(?m)^{wanted}:.*", cache))]


class Scratch(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp()).resolve()
        self.addCleanup(shutil.rmtree, self.folder)


class Library(Scratch):
    def assert_the_example_calibrates(self, build, *options, **variables):
        output_of("cmake", "-S", EXAMPLE, "-B", build, *like_this_build(), *options)
        output_of("cmake", "--build", build, "--parallel", "2", env=os.environ | variables, timeout=1500)
        self.assertEqual(output_of(build / "example"), "station: offset 0, gain 1\nbike-17: offset 4, gain 1.5\n")

    def test_installed_and_then_moved(self):
        output_of("cmake", "--install", BUILD, "--component", "library", "--prefix", self.folder / "first")
        prefix = (self.folder / "first").rename(self.folder / "prefix")
        self.assertEqual(os.listdir(prefix / "include"), ["crowdcal"])
        headers = list(prefix.glob("include/**/*.hpp"))
        self.assertIn(prefix / "include/crowdcal/core/acoustic/locate.hpp", headers)
        for header in headers:
            self.assertNotRegex(header.read_text(), r'#include ("core|<Eigen|<fmt)')
        self.assert_the_example_calibrates(self.folder / "build", f"-DCMAKE_PREFIX_PATH={prefix}")

    def test_fetched_from_git(self):
        origin = self.folder / "origin"
        for part in ("cmake", "core"):
            shutil.copytree(ROOT / part, origin / part)
        shutil.copy(ROOT / "CMakeLists.txt", origin)
        alone = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull}
        for words in (["init", "-b", "main"], ["add", "."], ["commit", "-m", "All that the library needs"]):
            output_of("git", "-c", "user.name=test", "-c", "user.email=test@localhost", *words, cwd=origin, env=alone)
        url = f"-DCROWDCAL_GIT={origin.as_uri()}"
        output_of("cmake", "-S", EXAMPLE, "-B", self.folder / "fetch", *like_this_build(), url)
        # Built from the same place within the clone as this build is within the project, it looks the same to ccache.
        clone = self.folder / "fetch/_deps/crowdcal-src"
        build = clone / (BUILD.relative_to(ROOT) if BUILD.is_relative_to(ROOT) else "build")
        self.assert_the_example_calibrates(build, url, f"-DFETCHCONTENT_SOURCE_DIR_CROWDCAL={clone}",
                                           CCACHE_BASEDIR=str(clone))


class Program(Scratch):
    @unittest.skipUnless(shutil.which("systemd-analyze"), "this machine has no systemd")
    def test_systemd_accepts_the_installed_service(self):
        output_of("cmake", "--install", BUILD, "--component", "program", "--prefix", self.folder / "usr")
        self.assertIn("crowdcal", output_of(self.folder / "usr/bin/crowdcal", "--version"))
        units = self.folder / "usr/lib/systemd/system"
        (units / "sysinit.target").write_text("[Unit]\n")
        output_of("systemd-analyze", "verify", f"--root={self.folder}", "--recursive-errors=no", "crowdcal.service")
        output_of("systemd-analyze", "security", "--offline=true", "--threshold=15", units / "crowdcal.service")

    @unittest.skipUnless(shutil.which("dpkg-shlibdeps"), "this machine cannot make Debian packages")
    def test_the_debian_package_names_its_libraries_and_owns_no_data(self):
        output_of("cpack", "-B", self.folder, cwd=BUILD)
        [package] = self.folder.glob("crowdcal_*.deb")
        self.assertIn("libsqlite3-0 (>= ", output_of("dpkg-deb", "--field", package, "Depends"))
        files = re.findall(r"(?m)^-.* root/root .* \.(\S+)$", output_of("dpkg-deb", "--contents", package))
        self.assertCountEqual(files, ["/usr/bin/crowdcal", "/usr/lib/systemd/system/crowdcal.service",
                                      "/usr/share/crowdcal/Caddyfile", "/usr/share/crowdcal/crowdcal.env",
                                      "/usr/share/doc/crowdcal/copyright", "/usr/lib/crowdcal/libstdc++.so.6"])

    def test_the_installed_program_loads_the_cxx_library_that_it_came_with(self):
        output_of("cmake", "--install", BUILD, "--component", "program", "--prefix", self.folder / "usr")
        [loaded] = re.findall(r"libstdc\+\+\.so\.6 => (\S+)", output_of("ldd", self.folder / "usr/bin/crowdcal"))
        self.assertEqual(Path(loaded).resolve(), self.folder / "usr/lib/crowdcal/libstdc++.so.6")


class Variables(unittest.TestCase):
    def variables_of(self, command):
        usage = output_of(PROGRAM, command, "--help")
        flags = set(re.findall(r"(?m)^ +--([\w-]+)", usage)) - {"help", "discard"}
        variables = {"CROWDCAL_" + flag.upper().replace("-", "_") for flag in flags}
        self.assertTrue(variables)
        self.assertEqual(set(re.findall(r"Env: ?(\w+)", usage)), variables)
        return variables

    def test_every_flag_for_running_a_server_has_one(self):
        for command in ("serve", "backup", "restore", "check", "health"):
            with self.subTest(command):
                self.variables_of(command)

    def test_the_manual_the_service_and_the_compose_file_know_those_of_serve(self):
        variables = self.variables_of("serve") | {"CROWDCAL_ADMIN_TOKEN", "CROWDCAL_METRICS_TOKEN"}
        for file in ("docs/api.md", "deploy/crowdcal.env"):
            self.assertEqual(set(re.findall(r"CROWDCAL_\w+", (ROOT / file).read_text())), variables, file)
        passed = yaml.safe_load((ROOT / "docker/compose.yaml").read_text())["services"]["crowdcal"]["environment"]
        self.assertEqual(set(passed), variables - {"CROWDCAL_DATA", "CROWDCAL_LISTEN"})  # The image sets those.
