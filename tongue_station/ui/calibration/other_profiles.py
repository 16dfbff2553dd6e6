"""Profiles that need no chart: population, imported file or declared sRGB."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QLayout, QRadioButton, QWidget

from tongue_station.calibration.profile import KIND_NAMES, SRGB, ColourProfile
from tongue_station.calibration.profile_file import ProfileFile
from tongue_station.camera.base import Frame
from tongue_station.camera.simulated import Scene
from tongue_station.i18n import tr, tr_noop
from tongue_station.ui.calibration.camera_step import CameraSelector
from tongue_station.ui.calibration.wizard import WizardStep
from tongue_station.ui.widgets.forms import PathField, create_form_layout
from tongue_station.ui.widgets.theme import create_label


class OtherProfilesStep(WizardStep):
    """Binds a profile that is not fitted to a chart on this station."""

    title = tr_noop("Without a chart")
    action_text, scene = tr_noop("Use this profile"), Scene.MOUTH

    def build_widgets(self) -> list[QWidget | QLayout]:
        """Create the camera selector and the three profile options."""
        self.camera_selector = CameraSelector(self.wizard)
        self.population_option = QRadioButton(tr("From 30 or more of this camera's tongue photos"))
        self.file_option = QRadioButton(tr("From a profile file"))
        self.srgb_option = QRadioButton(tr("The photos are already true sRGB"))
        self.directory_field, self.file_field = PathField(), PathField("JSON (*.json)")
        self.directory_field.edit.setAccessibleName(self.population_option.text())
        self.file_field.edit.setAccessibleName(self.file_option.text())
        self.population_option.setChecked(True)
        self.file_field.setEnabled(False)
        self.population_option.toggled.connect(self.directory_field.setEnabled)
        self.file_option.toggled.connect(self.file_field.setEnabled)
        warning = self.create_notice()
        if self.service.calibration and self.service.calibration.evidence:
            warning.show_message(tr("This replaces the station's chart calibration."), "warning")
        population_hint = tr("Colour is approximate, and is named so wherever it shows.")
        file_hint = tr("It must be this camera's own, and is then verified on the chart.")
        return [
            create_form_layout((tr("Camera"), self.camera_selector)),
            self.population_option,
            self.directory_field,
            create_label(population_hint, "muted", wrap=True),
            self.file_option,
            self.file_field,
            create_label(file_hint, "muted", wrap=True),
            self.srgb_option,
            create_label(tr("Only for photos that were corrected elsewhere."), "muted", wrap=True),
            warning,
        ]

    def handle_frame(self, frame: Frame | None) -> None:
        """Enable the primary button while the feed is live."""
        self.ready = frame is not None

    def run_primary_action(self) -> None:
        """Fit or load the selected profile and bind it to the camera."""
        if self.population_option.isChecked():
            directory = self.directory_field.get_path()
            self.wizard.progress.start_job()
            self._bind_profile(lambda: self._fit_population(directory))
        elif self.file_option.isChecked():
            path = self.file_field.get_path()
            self.wizard.run_job(lambda: self._load_file(path), self._use_file)
        else:
            self._bind_profile(lambda: SRGB)

    def _load_file(self, path: Path) -> tuple[ColourProfile, bool]:
        file = ProfileFile.from_path(path)
        return file.profile, self.service.prepare_profile_file(file)

    def _use_file(self, result: tuple[ColourProfile, bool]) -> None:
        profile, needs_chart = result
        if needs_chart:
            self.session.imported_profile = profile
            self.wizard.navigate_to("camera")
        else:
            self._bind_profile(lambda: profile)

    def _bind_profile(self, load_profile: Callable[[], ColourProfile]) -> None:
        def load_and_bind() -> str:
            self.service.bind_profile(profile := load_profile())
            return tr("Now in use: {kind}.", kind=tr(KIND_NAMES[profile.kind]))

        self.wizard.run_job(load_and_bind, self.wizard.report_result)

    def _fit_population(self, directory: Path) -> ColourProfile:
        from tongue_station.workflow.calibration import population  # imports torch

        return population.fit_population_profile(directory, self.wizard.progress.report_progress)
