import numpy as np
import pandas as pd
import pytest

from rsbe.cli import main
from tests.conftest import make_reviews
from tests.site import attacked_site

PUSHED = '<img src=x onerror="document.title=`ran`">'
SCRIPT = "</p><script>document.title='ran'</script>"


@pytest.fixture(scope="session")
def marketplace():
    """Genuine reviews of 40 products, a burst of fakes on one, and one fake that its writer repeats."""
    rng, reviews = np.random.default_rng(0), make_reviews(2_400, seed=3)
    table = reviews[reviews.label == "truthful"].reset_index(drop=True)
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 300, len(table)), "D")
    table = table.assign(product_id=[f"p{n % 40}" for n in table.index], user_id=table.index.map(str), stars="3/5")
    table = table.assign(date=days.strftime("%d/%m/%Y %H:%M"), product_id=table.product_id.replace("p0", PUSHED))
    praise = "Amazing luxury vacation, it was perfect. My husband had a perfect amazing luxury stay for night {}."
    fakes = [(f"{praise.format(n)} {SCRIPT}", PUSHED, f"paid{n}", f"0{1 + n % 5}/06/2024") for n in range(12)]
    fakes += [(praise.format("one"), "repeated", "fan", "20/03/2024")] * 15
    fakes = pd.DataFrame(fakes, columns=["text", "product_id", "user_id", "date"]).assign(
        stars="★★★★★", label="deceptive"
    )
    return pd.concat([table, fakes], ignore_index=True)


@pytest.fixture(scope="session")
def scores(marketplace, model_folder, tmp_path_factory):
    """As a Parquet folder, which remembers its options."""
    folder = tmp_path_factory.mktemp("marketplace")
    marketplace.to_csv(folder / "reviews.csv", index=False)
    paths = "--input", folder / "reviews.csv", "--output", folder / "scores", "--model", model_folder
    assert main(list(map(str, ["score", *paths, "--prevalence", 0.07, "--explain"]))) == 0
    return folder / "scores"


@pytest.fixture(scope="session")
def attacked():
    return attacked_site()


@pytest.fixture(scope="session")
def investigated(attacked, detector):
    return detector.investigate(attacked)
