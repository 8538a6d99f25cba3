import os

import pytest

from minik8s.cluster.components import COMPONENTS
from minik8s.cluster.compose import set_up
from minik8s.cluster.home import ClusterError, Home
from minik8s.cluster.settings import Settings

PUBLISHED = [f"{name}={port}" for port, name in enumerate(COMPONENTS, 1)]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give files away")
def test_the_host_user_and_the_images_each_get_their_own_files(tmp_path):
    home, project_file = Home(tmp_path / "state"), tmp_path / "docker-compose.yml"
    project_file.touch()
    os.chown(project_file, 1234, 1234)
    for name in COMPONENTS:
        (tmp_path / "volumes" / name).mkdir(parents=True)
        os.chown(tmp_path / "volumes" / name, 10001, 10001)
    set_up(home, tmp_path / "volumes", "https://apiserver:6443", PUBLISHED, project_file)
    assert {path.stat().st_uid for path in [home.root, *home.root.rglob("*")]} == {1234}
    assert {path.stat().st_uid for path in (tmp_path / "volumes").rglob("*")} == {10001}


def test_a_supervised_clusters_folder_is_not_taken_over(tmp_path):
    with (home := Home(tmp_path)).locked():
        Settings().save(home)
    with pytest.raises(ClusterError, match="belongs to a cluster made by `minik8s up`"):
        set_up(home, tmp_path, "https://apiserver:6443", PUBLISHED, tmp_path)
