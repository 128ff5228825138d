"""A share of a study brings its corpus with it, and takes everything back when it ends."""

from collection.review.reviewers import remove_reviewers
from collection.workflow.locking import locked
from turnloom_core.accounts.sharing import SharingChange, SharingForm, change_sharing


class StudySharingForm(SharingForm):
    def save(self) -> SharingChange:
        # Read afresh, since its corpus may just have been made.
        with locked(self.thing.pk) as study:
            change = super().save()
            if study.corpus:
                change_sharing(study.corpus, add=change.gained, remove=change.lost, by=self.by)
            remove_reviewers(study, change.lost, self.by)
        return change
